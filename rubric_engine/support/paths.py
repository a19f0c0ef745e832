"""Questions about paths that several layers ask."""

import contextlib
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")


def is_markdown(path: str) -> bool:
    """Tell whether a path, or a glob, ends like a Markdown file's name."""
    return path.lower().endswith(MARKDOWN_SUFFIXES)


def is_within(path: str | os.PathLike[str], folder: str | os.PathLike[str]) -> bool:
    """Tell whether a normalised absolute path is the folder or is under it. Links are not resolved."""
    path, folder = os.fspath(path), os.fspath(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def relative(path: str | os.PathLike[str], start: str | os.PathLike[str]) -> str:
    """Return `path` relative to `start`, with forward slashes. Both must be normalised and absolute."""
    path, prefix = os.fspath(path), os.fspath(start) + os.sep
    try:
        way = path[len(prefix) :] if path.startswith(prefix) else os.path.relpath(path, start)
    except ValueError:  # On another Windows drive.
        way = path
    return way.replace(os.sep, "/")


def is_link(entry: os.DirEntry[str]) -> bool:
    """Tell whether a folder's entry is a symbolic link, or a junction, which Windows lists as a plain folder."""
    if sys.platform == "win32" and entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return True
    return entry.is_symlink()


def spelled_as_on_disk(path: str) -> str:
    """Give a normalised absolute path the letter case that its names have on disk.

    A disk that ignores case opens `Skills/PDF` for `skills/pdf`, but globs, waivers and baselines would not match it.
    """
    folder, name = os.path.split(path)
    if not name:
        return path
    folder = spelled_as_on_disk(folder)
    if name != name.swapcase() and os.path.lexists(os.path.join(folder, name.swapcase())):
        with contextlib.suppress(OSError):
            if os.path.lexists(path) and name not in (names := os.listdir(folder)):
                name = next((each for each in names if each.casefold() == name.casefold()), name)
    return os.path.join(folder, name)


def real_path(path: str | os.PathLike[str]) -> str:
    """Resolve a path that the user typed: its links, and its letter case."""
    return spelled_as_on_disk(os.path.realpath(path))


def up_to_repository(folder: Path) -> Iterator[Path]:
    """Yield the folder and each one above it, as far as the root of its git repository."""
    for candidate in (folder, *folder.parents):
        yield candidate
        if os.path.lexists(candidate / ".git"):
            return


def repository_root(folder: Path) -> Path | None:
    """Find the root of the git repository that holds the folder."""
    *_, top = up_to_repository(folder)
    return top if os.path.lexists(top / ".git") else None


def cache_folder() -> Path:
    """The folder for this tool's cached files, which may not exist yet."""
    from platformdirs import user_cache_dir

    return Path(os.environ.get("RUBRIC_CACHE_DIR") or user_cache_dir("rubric-engine", appauthor=False))
