"""Lists a target's folders, and refuses any path that leads outside what the target may read."""

import errno
import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property

from rubric_engine.facts.path_filters import PathFilter
from rubric_engine.model import Target
from rubric_engine.support import limits
from rubric_engine.support.errors import InputError, LimitError
from rubric_engine.support.paths import is_link, is_within, relative
from rubric_engine.support.text import AbsentError
from rubric_engine.support.wording import shorten

# What this tool and git keep for themselves: a saved scorecard must not change the next one.
UNLISTED = re.compile(r"\.git|\.rubric|workspace-eval(\.v\d+)?\.json|workspace-eval-report(\.v\d+)?\.md")
# A name that is not UTF-8 is read with surrogates from U+DC80 to U+DCFF. No name has the others.
INVALID_IN_NAMES = "[\0\ud800-\udc7f\udd00-\udfff]"


class OutsideError(InputError):
    """A path or a link leads out of what the target may read."""


class WithheldError(OutsideError, AbsentError):
    """A filter keeps this path from the check. A search passes over it, as it does a link to nothing."""


class ConfinedFolder:
    """The names in one target's folder. Paths are relative to it, with forward slashes."""

    noun = "target"
    """What messages call the folder."""

    def __init__(self, target: Target, filters: tuple[PathFilter, ...] = ()) -> None:
        self._target = target
        self._filters = filters
        self.folder = target.folder
        self.entries_listed = 0
        self._listings: dict[str, dict[str, os.DirEntry[str]]] = {}

    @cached_property
    def roots(self) -> list[str]:
        """The real folders that a link may lead into."""
        places = (self.folder, self._target.workspace, self._target.repository, self._target.searched)
        return [os.path.realpath(place) for place in places if place is not None]

    def release(self) -> None:
        """Forget what was listed."""
        self._listings.clear()
        self.entries_listed = 0

    def _is_inside(self, path: str) -> bool:
        try:
            self.normalise(path)
        except OutsideError:
            return False
        return True

    def normalise(self, path: str) -> str:
        """The path without `.` and `..`. Only a file target may reach above its folder, as far as the workspace."""
        clean = posixpath.normpath(path.replace(os.sep, "/"))
        leaves = clean == ".." or clean.startswith("../")
        if leaves and self._target.kind == "file" and self._target.workspace is not None:
            leaves = not is_within(os.path.normpath(os.path.join(self.folder, clean)), self._target.workspace)
        is_invalid = not clean.isprintable() and re.search(INVALID_IN_NAMES, clean)
        if leaves or is_invalid or posixpath.isabs(clean) or os.path.splitdrive(clean)[0]:
            raise OutsideError(
                f"is outside the {self.noun}", f"Use a path inside the {self.noun}, relative to its folder."
            )
        if ".git" in clean.lower().split("/"):
            raise OutsideError("is inside .git, which is never read", "Use a file of the target itself.")
        return clean

    def resolve(self, path: str) -> str:
        """The absolute path to open. It raises `OutsideError` rather than follow a link out."""
        clean = self.normalise(path)
        absolute = os.path.join(self.folder, clean)
        if not clean.isascii() and not os.path.lexists(absolute):
            absolute = os.path.join(self.folder, self._spelling_on_disk(clean) or clean)
        if self._filters:
            self._refuse_if_filtered(absolute)
        if self._is_listed_without_links(clean):
            return absolute
        if "/" not in clean and os.path.isfile(absolute) and not os.path.islink(absolute):
            return absolute
        if os.path.exists(absolute) and not self._leads_into_roots(absolute):
            hint = "Replace the link with a copy of the file."
            raise OutsideError("is a link that leads out of the repository and the workspace, so it is not read", hint)
        return absolute

    def _listed(self, path: str) -> os.DirEntry[str] | None:
        """The path's entry, if its folder has been listed already. The disk is not asked."""
        folder, _, name = path.rpartition("/")
        return self._listings.get(folder or ".", {}).get(name)

    def _is_listed_without_links(self, path: str) -> bool:
        """Whether earlier listings show the path and each folder on its way, and none of them as a link."""
        while path and (entry := self._listed(path)) and not is_link(entry):
            path = path.rpartition("/")[0]
        return not path

    def _leads_into_roots(self, absolute: str) -> bool:
        real = os.path.realpath(absolute)
        return any(is_within(real, root) and ".git" not in relative(real, root).split("/") for root in self.roots)

    def _refuse_if_filtered(self, absolute: str) -> None:
        for place in (os.path.normpath(absolute), os.path.realpath(absolute)):
            for path_filter in self._filters:
                if rejection := path_filter.rejection(place):
                    raise WithheldError(*rejection)

    def _is_hidden(self, absolute: str) -> bool:
        return any(each.hides and each.rejection(os.path.normpath(absolute)) for each in self._filters)

    def listing(self, folder: str = ".") -> dict[str, os.DirEntry[str]]:
        """A folder's entries by name; none if it is not a folder. It raises `InputError` if it cannot be read."""
        if folder not in self._listings:
            try:
                with os.scandir(self._absolute_folder(folder)) as entries:
                    shown = (
                        (entry for entry in entries if not self._is_hidden(entry.path)) if self._filters else entries
                    )
                    self._listings[folder] = {entry.name: entry for entry in shown}
                self.entries_listed += len(self._listings[folder])
            except (OutsideError, UnicodeEncodeError):
                self._listings[folder] = {}
            except OSError as error:
                parent, name = posixpath.split(folder)
                cannot_exist = error.errno == errno.ENAMETOOLONG and name not in self._listings.get(parent or ".", ())
                if not cannot_exist and error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EINVAL):
                    message = f"the folder {shorten(folder)} cannot be read: {error.strerror}"
                    raise InputError(message, "Check its permissions, and the length of its path.") from error
                self._listings[folder] = {}
        return self._listings[folder]

    def _absolute_folder(self, folder: str) -> str:
        """The absolute path of a folder. One that an earlier listing showed to be no link is not resolved again."""
        if folder == ".":
            return self.folder
        parent, _, name = folder.rpartition("/")
        entry = self._listed(folder)
        is_plain = entry and not is_link(entry) and name.lower() != ".git" and ".." not in parent
        return entry.path if entry and is_plain else self.resolve(folder)

    def entry(self, path: str) -> os.DirEntry[str] | None:
        """The entry at a normalised path. Letter case counts on every system, and Unicode normal form does not."""
        folder, _, name = (self._spelling_on_disk(path) or "..").rpartition("/")
        return None if name == ".." else self.listing(folder or ".")[name]

    def _spelling_on_disk(self, path: str) -> str | None:
        """The path in the normal forms that its names have on disk, if it is there."""
        folder = "."
        for segment in path.split("/"):
            if segment != "..":
                entries = self.listing(folder)
                found = entries.get(segment)
                if found is None and not segment.isascii():
                    forms = [unicodedata.normalize(form, segment) for form in ("NFC", "NFD")]
                    forms += [os.fsdecode(form.encode(errors="surrogatepass")) for form in forms]  # In any locale.
                    found = next((entries[name] for name in forms if name in entries), None)
                if found is None:
                    return None
                segment = found.name
            folder = segment if folder == "." else f"{folder}/{segment}"
        return folder

    def _differs_in_case(self, path: str) -> bool:
        """Whether a file could be opened only because the disk ignores letter case. Others would not find it."""
        if self._listed(path) and self.entry(path):  # `entry` checks the names of its folders too.
            return False
        ignores_case = os.path.lexists(os.path.join(self.folder, path.swapcase()))
        return ignores_case and self.entry(path) is None

    def _walk(self, start: str, depth: int | None, skipped: frozenset[str]) -> Iterator[str]:
        """Every file under a folder. Each linked folder is entered once, and never one that holds the link."""
        pending, entered, counts = [start], set(), {"files": 0, "folders": 0}
        while pending:
            folder = pending.pop()
            for name, entry in sorted(self.listing(folder).items()):
                if name in skipped or UNLISTED.fullmatch(name):
                    continue
                path = name if folder == "." else f"{folder}/{name}"
                if is_link(entry) and os.path.isdir(entry.path):
                    real = os.path.realpath(entry.path)
                    if real in entered or is_within(os.path.realpath(os.path.dirname(entry.path)), real):
                        continue
                    entered.add(real)
                    is_folder = any(is_within(real, root) for root in self.roots)
                else:
                    is_folder = not is_link(entry) and entry.is_dir()
                kind = "folders" if is_folder else "files"
                counts[kind] += 1
                if counts[kind] > limits.TARGET_FILES:
                    message = f"the target has over {limits.TARGET_FILES:,} {kind}"
                    raise LimitError(message, "Move generated files out of it, or start the glob with a folder.")
                if not is_folder:
                    yield path
                elif depth is None or path.count("/") + 1 < depth:
                    pending.append(path)
