"""The `require-files` validator."""

import posixpath
from collections.abc import Iterator

from rubric_engine.facts import Facts
from rubric_engine.model import Problem
from rubric_engine.support.globs import compile_glob
from rubric_engine.validators import Options, validator
from rubric_engine.validators.searching import globs


@validator("require-files", options={"files": globs("Paths or globs, each of which must match.")}, required=["files"])
def require_files(facts: Facts, options: Options) -> Iterator[Problem]:
    """Each path must exist, and each glob must match a file. Letter case counts, and a link to nothing does not."""
    for glob in options["files"]:
        if compile_glob(glob).is_literal:
            if not facts.exists(glob):
                yield Problem(f"{glob} is missing", fix=_fix(facts, glob))
        elif not any(facts.exists(file.path) for file in facts.files(glob)):
            yield Problem(f"no file matches {glob}", fix="Add one.")


def _fix(facts: Facts, path: str) -> str:
    folder, name = posixpath.split(facts.tree.normalise(path))
    names = facts.tree.listing(folder or ".")
    if name in names:
        return "It is a link to nothing: point it at a file."
    near = min((other for other in names if other.casefold() == name.casefold()), default=None)
    return f"Rename {near} to {name}: letter case counts." if near else f"Add {path}."
