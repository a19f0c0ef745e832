"""Copy lines from stdin to stdout, each only once."""

import sys

sys.stdout.writelines(dict.fromkeys(sys.stdin))
