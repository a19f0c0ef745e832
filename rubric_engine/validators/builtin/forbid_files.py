"""The `forbid-files` validator."""

from collections.abc import Iterator

from rubric_engine.facts import Facts
from rubric_engine.model import Problem
from rubric_engine.validators import Options, validator
from rubric_engine.validators.searching import EXCLUDE, globs, matching

_OPTIONS = {"files": globs("Globs that no file may match. A plain path may be a folder."), "exclude": EXCLUDE}


@validator("forbid-files", options=_OPTIONS, required=["files"])
def forbid_files(facts: Facts, options: Options) -> Iterator[Problem]:
    """No file may match the globs. Each one that does is a finding.

    Globs are anchored: `*.sh` is the top folder only, and `**/*.sh` is any depth.
    """
    for path in matching(facts, options["files"], options["exclude"]):
        yield Problem(f"{path} is not allowed here", fix="Remove it.", file=path)
