"""Copy CSV from stdin to stdout, without the spaces around each cell."""

import csv
import sys

csv.writer(sys.stdout).writerows([cell.strip() for cell in row] for row in csv.reader(sys.stdin))
