"""Rules that keep some of the files on disk from a check: ignored files, ignored dotfiles, files never added to git."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from rubric_engine.support.paths import is_within, relative
from rubric_engine.support.repositories import Repositories


class PathFilter:
    """Decides about absolute paths. This base class lets everything through."""

    hides = False
    """Whether a path that it rejects counts as not existing. Otherwise only its content cannot be read."""

    def rejection(self, path: str) -> tuple[str, str] | None:
        """Say why a path is rejected, in words that follow its name, and what to do. None lets it through."""
        return None


@dataclass(frozen=True)
class OnlyFile(PathFilter):
    """Hides all but one file, what it links to, and the folders above them."""

    file: str
    hides = True

    def rejection(self, path: str) -> tuple[str, str] | None:
        if is_within(self.file, path) or is_within(os.path.realpath(self.file), path):
            return None
        return "is not the file that is being searched", "Check the whole target."


@dataclass(frozen=True)
class IgnoredFiles(PathFilter):
    """Hides what git ignores below `top`, so that a workspace looks the same in every clone."""

    repositories: Repositories
    top: str
    hides = True

    def rejection(self, path: str) -> tuple[str, str] | None:
        if any(self.repositories.is_ignored(place) for place in _up_to(path, self.top)):
            return "does not exist, or is ignored by git", "Create it, and commit it."
        return None


@dataclass(frozen=True)
class IgnoredDotfiles(PathFilter):
    """Withholds the content of ignored dotfiles and dot folders, where secrets are kept.

    The dots in `top` itself do not count, since the user has pointed at that folder.
    """

    repositories: Repositories
    top: str

    def rejection(self, path: str) -> tuple[str, str] | None:
        if not any(part.startswith(".") and part not in (".", "..") for part in relative(path, self.top).split("/")):
            return None
        if not self.repositories.may_be_private(path):
            return None
        why = "is a dotfile, or is in a dot folder, that git ignores, so a shared rubric may not read it"
        return why, "Commit it if it holds no secret, or write this rule in a rubric of your own."


@dataclass(frozen=True)
class UntrackedFiles(PathFilter):
    """Hides files and folders that a commit will not hold."""

    paths: Collection[str]
    hides = True

    def rejection(self, path: str) -> tuple[str, str] | None:
        if any(place in self.paths for place in _up_to(path, os.sep)):
            return "was never added to git", "Run `git add` on it."
        return None


def _up_to(path: str, top: str) -> Iterator[str]:
    """Yield the path and each folder above it, stopping short of `top` and of whatever holds `top`."""
    while not is_within(top, path) and path != os.path.dirname(path):
        yield path
        path = os.path.dirname(path)
