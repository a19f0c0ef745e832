"""Which folders are workspaces."""

import os
from pathlib import Path

from rubric_engine.support.errors import InputError, RubricError
from rubric_engine.support.paths import display
from rubric_engine.support.text import read_text

RUBRIC_FILES = ("rubric.yaml", "rubric.yml", "evaluators.json", "workspace.json")


def rubric_file(folder: Path) -> Path | None:
    """The file that makes the folder a workspace."""
    found = [folder / name for name in RUBRIC_FILES if os.path.lexists(os.path.join(folder, name))]
    if [file.name for file in found[:2]] == list(RUBRIC_FILES[:2]):
        raise RubricError(f"{display(folder)} has both rubric.yaml and rubric.yml", "Keep one of the two.")
    if found and found[0].name == "workspace.json":  # Other tools use this name too.
        try:
            return found[0] if '"evaluators"' in read_text(found[0]).text else None
        except InputError:
            return None
    return found[0] if found else None
