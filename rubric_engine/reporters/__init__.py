"""Report formats. Each is one file here, with `SUFFIXES` and a pure `render(report)` that yields text."""

import importlib
import os
from collections.abc import Iterator
from types import ModuleType

from rubric_engine.model import Report

_ALSO_SUITS = {"sarif": (".json", ".txt"), "repair": (".json", ".md", ".txt")}


def formats() -> list[str]:
    names = os.listdir(os.path.dirname(__file__))
    return sorted(name[:-3] for name in names if name.endswith(".py") and not name.startswith("_"))


def render(format: str, report: Report) -> Iterator[str]:
    pieces: Iterator[str] = _module(format).render(report)
    return pieces


def format_for(file: str, preferred: str | None = None) -> str:
    """The format that a file's name asks for. Where several suit it, or none does, `preferred` wins."""
    name = file.lower()
    suited = [format for format in formats() if name.endswith(_module(format).SUFFIXES)]
    if preferred and (preferred in suited or not suited or name.endswith(_ALSO_SUITS.get(preferred, ".txt"))):
        return preferred
    return "sarif" if "sarif" in suited else next(iter(suited), "text")


def _module(format: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{format}")
