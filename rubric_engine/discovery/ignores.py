"""What git ignores."""

import os
import posixpath
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rubric_engine.support.errors import InputError
from rubric_engine.support.paths import relative, up_to_repository
from rubric_engine.support.text import EncodingError, read_text


@dataclass(frozen=True)
class Ignores:
    """The ignore files that apply in one folder, outermost first. Outside a repository there are none."""

    repository: str | None = None
    specs: tuple[tuple[str, Any], ...] = ()
    tracked: dict[str, set[str] | None] = field(default_factory=dict)

    @classmethod
    def above(cls, folder: str, known: dict[Path, "Ignores"]) -> "Ignores":
        """The rules from above a folder that the user pointed at. If they ignore that folder, they do not count.

        `known` keeps each parent's rules, so that a run with many paths reads them, and asks git, once.
        """
        ignores = cls()
        for parent in reversed(list(up_to_repository(Path(folder)))[1:]):
            if parent not in known:
                known[parent] = ignores.entering(str(parent), is_root=os.path.lexists(parent / ".git"), has_file=True)
            ignores = known[parent]
        return replace(ignores, specs=()) if ignores._matches(folder, is_folder=True) else ignores

    def entering(self, folder: str, *, is_root: bool, has_file: bool) -> "Ignores":
        ignores = Ignores(folder)._reading(folder, _exclude_file(folder)) if is_root else self
        return ignores._reading(folder, ".gitignore") if has_file and ignores.repository else ignores

    def ignore(self, path: str, *, is_folder: bool) -> bool:
        """A file that git tracks is not ignored, whatever the patterns say, nor is one that it may track."""
        if not self.specs or self.repository is None or not self._matches(path, is_folder=is_folder):
            return False
        if self.repository not in self.tracked:
            self.tracked[self.repository] = _tracked(self.repository)
        tracked = self.tracked[self.repository]
        return tracked is not None and relative(path, self.repository) not in tracked

    def _matches(self, path: str, *, is_folder: bool) -> bool:
        for folder, spec in reversed(self.specs):
            if (ignored := spec.check_file(relative(path, folder) + "/" * is_folder).include) is not None:
                return bool(ignored)
        return False

    def _reading(self, folder: str, name: str) -> "Ignores":
        lines = _text(os.path.join(folder, name)).split("\n")
        if not (lines := [line for line in lines if line.strip() and not line.startswith("#")]):
            return self
        from pathspec import GitIgnoreSpec

        patterns: list[Any] = []
        for line in lines:
            try:  # As git does, pass over a pattern that is not valid. One with many stars could take very long.
                patterns += GitIgnoreSpec.from_lines([line]).patterns if line.count("*") <= 6 else ()
            except Exception:
                continue
        return replace(self, specs=(*self.specs, (folder, GitIgnoreSpec(patterns))))


def _text(path: str) -> str:
    """Git reads bytes, so a comment in a legacy encoding does not void the patterns."""
    try:
        return read_text(path).text
    except InputError as error:
        return error.lossy if isinstance(error, EncodingError) else ""


def _git_folder(repository: str) -> str:
    """In a submodule or a linked worktree, `.git` is a file that names the real folder."""
    folder = os.path.join(repository, ".git")
    return os.path.join(repository, _text(folder).removeprefix("gitdir:").strip()) if os.path.isfile(folder) else folder


def _exclude_file(repository: str) -> str:
    folder = _git_folder(repository)
    return os.path.join(folder, _text(os.path.join(folder, "commondir")).strip(), "info", "exclude")


def _tracked(repository: str) -> set[str] | None:
    """Every tracked file and link, and each folder that holds one. None if there may be some, but git cannot say."""
    from rubric_engine.support.git import run_git

    try:
        listing = run_git("-C", repository, "ls-files", "-z")
    except InputError:
        return None if os.path.lexists(os.path.join(_git_folder(repository), "index")) else set()
    paths: set[str] = set()
    for path in os.fsdecode(listing).split("\0"):
        while path and path not in paths:
            paths.add(path)
            path = posixpath.dirname(path)
    return paths
