"""Questions about paths that several layers ask."""

import os
from collections.abc import Iterator
from pathlib import Path


def is_within(path: str | os.PathLike[str], folder: str | os.PathLike[str]) -> bool:
    """Whether a normalised absolute path is the folder or is under it. Links are not resolved."""
    path, folder = os.fspath(path), os.fspath(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def relative(path: str | os.PathLike[str], start: str | os.PathLike[str]) -> str:
    """The way from `start` to `path`, both normalised and absolute, with forward slashes."""
    path, prefix = os.fspath(path), os.fspath(start) + os.sep
    try:
        way = path[len(prefix) :] if path.startswith(prefix) else os.path.relpath(path, start)
    except ValueError:  # On another Windows drive.
        way = path
    return way.replace(os.sep, "/")


def display(path: str | os.PathLike[str]) -> str:
    """A path as messages show it: from the current folder."""
    return relative(os.path.abspath(path), os.getcwd())


def up_to_repository(folder: Path) -> Iterator[Path]:
    """The folder and each one above it, as far as the root of its git repository."""
    for candidate in (folder, *folder.parents):
        yield candidate
        if os.path.lexists(candidate / ".git"):
            return


def repository_root(folder: Path) -> Path | None:
    """The root of the git repository that holds the folder."""
    *_, top = up_to_repository(folder)
    return top if os.path.lexists(top / ".git") else None
