"""Time `rubric check` beside two other skill linters, on any folder of skills.

    pip install . agnix skillsaw
    python benchmarks/compare.py FOLDER

Each figure is the median wall time of a whole process. The commands take turns, so that a slow spell of the machine
falls on all of them. The tools apply different rules: this compares how long a user waits, not the same work.
It runs on Linux and macOS. The exit status is 1 if a target is missed, and 2 if something could not be measured.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

COPIES = 10
MOST_MEMORY = 300  # MiB, in any one process
_MAXRSS_PER_MIB = 2**20 if sys.platform == "darwin" else 2**10

Command = Sequence[str | Path]


class Usage(NamedTuple):
    """Seconds of wall and CPU time, and the peak MiB of the largest process."""

    wall: float
    cpu: float
    memory: float

    def __str__(self) -> str:
        return f"{self.wall:.2f} s ({self.cpu:.2f} s of CPU, {self.memory:.0f} MiB)"


class Row(NamedTuple):
    work: str
    ours: Usage
    other: str
    theirs: Usage
    most: float

    @property
    def ratio(self) -> float:
        return self.ours.wall / self.theirs.wall

    @property
    def is_met(self) -> bool:
        return self.ratio <= self.most and self.ours.memory < MOST_MEMORY

    def __str__(self) -> str:
        against = f"{self.other}: {self.theirs}"
        verdict = f"at most {self.most:g}: {'met' if self.is_met else 'missed'}"
        return f"| {self.work} | {self.ours} | {against} | {self.ratio:.2f} | {verdict} |"


class BenchmarkError(Exception):
    """Something cannot be measured."""


def measure(command: Command, scratch: Path) -> Usage:
    """One run. A command that did not end with a JSON report is refused, since failing early would look fast."""
    environment = {**os.environ, "DO_NOT_TRACK": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # Installed Python tools have their bytecode.
    with tempfile.TemporaryFile() as report, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=report, stderr=errors, cwd=scratch, env=environment) as process:
            _, status, used = os.wait4(process.pid, 0)  # Its figures take in the workers that it waited for.
            wall = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
        report.seek(max(0, report.seek(0, os.SEEK_END) - 16))
        if process.returncode not in (0, 1, 3) or not report.read().rstrip().endswith(b"}"):
            errors.seek(0)
            said = errors.read(2000).decode(errors="replace")
            raise BenchmarkError(f"{command[0]} gave no report, and status {process.returncode}\n{said}")
    return Usage(wall, used.ru_utime + used.ru_stime, used.ru_maxrss / _MAXRSS_PER_MIB)


def alternate(commands: Sequence[Command], runs: int, scratch: Path) -> list[Usage]:
    """Each command's median times and worst memory. A first round, which is not counted, warms the file cache."""
    _, *rounds = [[measure(command, scratch) for command in commands] for _ in range(runs + 1)]
    return [_typical(usages) for usages in zip(*rounds, strict=True)]


def _typical(usages: Sequence[Usage]) -> Usage:
    walls, cpus, memories = zip(*usages, strict=True)
    return Usage(statistics.median(walls), statistics.median(cpus), max(memories))


def program(name: str, folder: str | None = None) -> str:
    places = [folder, os.path.dirname(sys.executable), os.environ.get("PATH")]
    if found := shutil.which(name, path=os.pathsep.join(filter(None, places))):
        return os.path.abspath(found)
    raise BenchmarkError(f"{name} is not installed. Install it, or name the folder that holds it with --peers.")


def compare(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    folder = options.folder.resolve()
    files = sorted(path for path in folder.rglob("SKILL.md") if path.is_file() and not path.is_symlink())
    if not files:
        raise BenchmarkError(f"there is no SKILL.md under {folder}. Name a folder of skills.")
    check = [program("rubric"), "check", "--rubric", "builtin:skills", "--format", "json"]
    if "all" in options.work:
        agnix = [program("agnix", options.peers), "--format", "json", *files]
        ours, theirs = alternate([[*check, folder], agnix], options.runs, scratch)
        yield Row(f"{len(files):,} SKILL.md files", ours, "agnix", theirs, 1)
    if "one" in options.work:
        skill = sorted(files, key=lambda path: path.stat().st_size)[len(files) // 2].parent
        skillsaw = [program("skillsaw", options.peers), "lint", "--format", "json", skill]
        ours, theirs = alternate([[*check, skill], skillsaw], options.runs, scratch)
        yield Row(f"One skill of median size, `{skill.name}`", ours, "skillsaw", theirs, 0.35)
    if "copies" in options.work:
        copies = scratch / "copies"
        for number in range(COPIES):
            shutil.copytree(folder, copies / str(number), symlinks=True)
        many, one = alternate([[*check, copies], [*check, copies / "0"]], options.runs, scratch)
        yield Row(f"{COPIES} copies", many, "one copy", one, COPIES + 1)


def main() -> int:
    kinds = ["all", "one", "copies"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="a folder with skills anywhere under it")
    parser.add_argument("--runs", type=int, default=5, help="counted runs of each command (default: 5)")
    parser.add_argument("--peers", metavar="FOLDER", help="where agnix and skillsaw are, if not on PATH")
    parser.add_argument("--work", nargs="+", choices=kinds, default=kinds, help="measure only these")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    print(f"Medians of {options.runs} on {os.cpu_count()} cores. The tools apply different rules.\n")
    print(f"| Work | rubric | Against | Ratio | Target, in under {MOST_MEMORY} MiB |\n|---|---|---|---|---|")
    missed = False
    try:
        with tempfile.TemporaryDirectory() as scratch:
            for row in compare(options, Path(scratch)):
                print(row, flush=True)
                missed |= not row.is_met
    except (BenchmarkError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
