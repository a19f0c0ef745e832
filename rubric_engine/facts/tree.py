"""Reads a target's files, each once, and finds those that a glob or a link names."""

import os
import posixpath
import re
import stat
import sys
from contextlib import suppress
from functools import cached_property

from rubric_engine.facts.confined_folder import INVALID_IN_NAMES, UNLISTED, ConfinedFolder, OutsideError
from rubric_engine.facts.document import Document
from rubric_engine.facts.frontmatter import ParsedAhead
from rubric_engine.facts.links import LinkTargets
from rubric_engine.facts.path_filters import PathFilter
from rubric_engine.model import Target, Unscored
from rubric_engine.model.vocabulary import Record
from rubric_engine.support import limits
from rubric_engine.support.errors import InputError, LimitError
from rubric_engine.support.globs import compile_glob
from rubric_engine.support.paths import is_link, is_markdown, is_within, relative
from rubric_engine.support.text import AbsentError, EncodingError, NotTextError, Text, read_text

NOT_SHIPPED = frozenset({".venv", "venv", "node_modules", "site-packages", "__pycache__"})
"""Folders of installed or generated code, which are no part of what an author wrote."""
_CACHED_CHARACTERS = 64 * limits.MIB


class File(Record):
    """One file of the target."""

    SHAPE = "file"

    def __init__(self, tree: "Tree", path: str) -> None:
        self._tree = tree
        self.path = path
        self.name = posixpath.basename(path)
        self.suffix = posixpath.splitext(path)[1]

    @cached_property
    def _status(self) -> os.stat_result:
        try:
            return os.stat(self._tree.resolve(self.path))
        except (OSError, OutsideError):
            pass
        try:
            return os.lstat(os.path.join(self._tree.folder, self.path))
        except OSError as error:
            fix = "Check its permissions, and that nothing changes the target during the run."
            message = f"{self.path} cannot be read: {error.strerror}"
            raise Unscored("missing-input", message, fix=fix, file=self.path) from None

    @property
    def size(self) -> int:
        return self._status.st_size

    @property
    def executable(self) -> bool:
        """Whether it has an execute bit. Windows has none, so there git's record of the file is asked."""
        if sys.platform != "win32":
            return stat.S_ISREG(self._status.st_mode) and bool(self._status.st_mode & 0o111)
        from rubric_engine.support.git import is_committed_as_executable

        try:
            return is_committed_as_executable(os.path.join(self._tree.folder, self.path))
        except InputError:
            message = f"Windows has no execute bits, and git has no record of {self.path}"
            fix = "Add it to git, with `git add --chmod=+x` if it is run directly."
            raise Unscored("missing-input", message, fix=fix, file=self._tree.finding_path(self.path)) from None

    @property
    def text(self) -> str:
        return self._tree.require(self.path).text

    @property
    def markdown(self) -> Document:
        return self._tree.markdown(self.path)

    @property
    def is_link(self) -> bool:
        return os.path.islink(os.path.join(self._tree.folder, self.path))

    @property
    def is_text(self) -> bool:
        """True for text in any encoding and of any size. False for a binary file, and for a link to nothing."""
        if not self._tree.fails_with(self.path, InputError):
            return True
        return self._tree.fails_with(self.path, EncodingError, LimitError) or self._source() is not None

    @property
    def encoding(self) -> str | None:
        """None for a file that is not Unicode text."""
        source = None if self._tree.fails_with(self.path, EncodingError) else self._source()
        return source.encoding if source else None

    @property
    def bom(self) -> bool:
        return self.encoding is not None and self._tree.read(self.path).bom

    @property
    def line_ending(self) -> str | None:
        source = self._source()
        return source.line_ending if source else None

    def _source(self) -> Text | None:
        """The decoded file, or None if it holds no text. Text that cannot be read raises `Unscored`."""
        return None if self._tree.fails_with(self.path, AbsentError, NotTextError) else self._tree.require(self.path)

    def place(self, field: str | None = None) -> tuple[str, int | None]:
        return self._tree.finding_path(self.path), None


class Tree(ConfinedFolder, LinkTargets):
    """The files of one target, each read once. Paths are relative to the target's folder, with forward slashes."""

    def __init__(self, target: Target, filters: tuple[PathFilter, ...] = (), ahead: ParsedAhead | None = None) -> None:
        super().__init__(target, filters)
        self._ahead = ahead
        self.requested: set[str] = set()
        """Every path and glob that has been asked for, whether or not it was there."""
        self._texts: dict[str, Text | InputError] = {}
        self.characters_read = 0
        self._matches: dict[str, list[File]] = {}
        self._files: dict[str, File] = {}
        self._text_files: list[File] | None = None
        self.documents: dict[str, Document] = {}
        """The Markdown files that have been read, by path."""
        self._walks: dict[tuple[str, int | None, frozenset[str]], list[str] | InputError] = {}

    def release(self) -> None:
        """Forget what was read. A tree and its files refer to each other, so they would outlast their use."""
        for cache in (self._texts, self._matches, self._files, self._walks, self.documents):
            cache.clear()
        super().release()
        self._text_files = None
        self.characters_read = 0

    def finding_path(self, path: str) -> str:
        """Write one of this tree's paths as a finding about that file names it."""
        return path

    def was_asked_for(self, path: str) -> bool:
        """Whether any path or glob that has been asked for takes in this file."""
        return any(_takes_in(request, path) for request in self.requested)

    def exists(self, path: str) -> bool:
        """Whether there is a file or a folder there. A link to nothing does not count."""
        try:
            clean = self.normalise(path)
        except OutsideError as error:
            raise Unscored("error", f"{path} {error.message}", fix=error.hint) from None
        self.requested.add(clean)
        if posixpath.basename(clean) in (".", ".."):
            return True
        found = self.entry(clean)
        return found is not None and (not is_link(found) or os.path.exists(found.path))

    def read(self, path: str) -> Text:
        """A file's text, read once. It raises the `InputError` that says why there is none."""
        if path not in self._texts:
            path = posixpath.normpath(path)
            self.requested.add(path)
        found = self._texts.get(path)
        if found is None:
            try:
                found = read_text(self.resolve(path))
                if self._differs_in_case(path):
                    raise AbsentError("does not exist in that letter case", "Write the name as it is on disk.")
                self.characters_read += len(found.text)
            except InputError as error:
                found = error
            if self.characters_read <= _CACHED_CHARACTERS:
                self._texts[path] = found
        if isinstance(found, InputError):
            raise found.with_traceback(None)
        return found

    def require(self, path: str) -> Text:
        """Like `read`, but raises `Unscored`, for a check that cannot go on without the file."""
        try:
            return self.read(path)
        except InputError as error:
            raise Unscored(
                "missing-input",
                f"{path} {error.message}",
                fix=error.hint,
                file=self.finding_path(path),
                line=error.line,
            ) from None

    def fails_with(self, path: str, *kinds: type[InputError]) -> bool:
        """Whether reading the file raises one of these errors."""
        try:
            self.read(path)
        except InputError as error:
            return isinstance(error, kinds)
        return False

    def markdown(self, path: str) -> Document:
        """A Markdown file, parsed once. It raises `Unscored` if the file cannot be read."""
        clean = posixpath.normpath(path)
        if clean not in self.documents:
            source, is_main = self.require(path), clean == self._target.document
            block = self._ahead.take(self._target.location, source.text) if self._ahead and is_main else None
            self.documents[clean] = Document(self.finding_path(clean), source, self, block)
        return self.documents[clean]

    def link_path(self, file: str, written: str) -> str:
        """The normalised path that a link in `file` names. As on GitHub, `/` is the root of the repository."""
        if not written.startswith("/"):
            return relative(os.path.normpath(os.path.join(self.folder, super().link_path(file, written))), self.folder)
        root = self._target.repository or self._target.workspace or self.folder
        return relative(os.path.normpath(os.path.join(root, written.lstrip("/"))), self.folder)

    def can_reach(self, path: str) -> bool:
        """Whether a link's path exists. Unlike `exists`, it may leave the target, but not the repository."""
        if self._is_inside(path):
            return self.exists(path)
        if re.search(INVALID_IN_NAMES, path):
            return False
        real = os.path.realpath(os.path.join(self.folder, path))
        return any(is_within(real, root) for root in self.roots) and os.path.exists(real)

    def lacks_anchor(self, path: str, anchor: str) -> bool:
        """Whether the path is a Markdown file without that anchor. A file outside the target is not read."""
        return is_markdown(path) and self._is_inside(path) and not self.markdown(path).has_anchor(anchor)

    def files(self, glob: str) -> list[File]:
        """The files that match, sorted by path. A folder's name, or a glob that ends in `/`, gives every file in it."""
        found = [] if glob.endswith("/") else self._matching(glob)
        may_be_folder = glob.endswith("/") or (not found and compile_glob(glob).is_literal and self.exists(glob))
        return self._matching(f"{glob.rstrip('/')}/**/*") if may_be_folder else found

    def _matching(self, glob: str) -> list[File]:
        if glob not in self._matches:
            self.requested.add(glob)
            pattern = compile_glob(glob)
            try:
                start = self.normalise(posixpath.dirname(pattern.prefix) if pattern.is_literal else pattern.prefix)
            except OutsideError as error:
                raise Unscored("error", f"{glob} {error.message}", fix=error.hint) from None
            is_listed = not any(map(UNLISTED.fullmatch, start.split("/"))) and self.exists(start)
            paths = self._paths(self._spelling_on_disk(start) or start, pattern.depth) if is_listed else []
            self._matches[glob] = [self.file(path) for path in paths if pattern.matches(path)]
        return self._matches[glob]

    def file(self, path: str) -> File:
        if path not in self._files:
            self._files[path] = File(self, path)
        return self._files[path]

    def own_paths(self) -> list[str]:
        """The sorted paths of the files outside `NOT_SHIPPED` folders. A file target has only itself."""
        if self._target.kind == "file":
            return [os.path.basename(self._target.location)]
        return self._paths(".", None, NOT_SHIPPED)

    @property
    def text_files(self) -> list[File]:
        """Those of `own_paths` that can be read as text."""
        if self._text_files is None:
            self._text_files = [self.file(path) for path in self.own_paths() if not self.fails_with(path, InputError)]
        return self._text_files

    def _paths(self, start: str, depth: int | None, skipped: frozenset[str] = frozenset()) -> list[str]:
        """The sorted result of a walk. It is cached, and so is its failure."""
        key = start, depth, skipped
        if key not in self._walks:
            try:
                self._walks[key] = sorted(self._walk(*key))
            except InputError as error:
                self._walks[key] = error
        found = self._walks[key]
        if isinstance(found, InputError):
            raise found.with_traceback(None)
        return found


def _takes_in(request: str, path: str) -> bool:
    if path == request or path.startswith(f"{request.rstrip('/')}/"):
        return True
    with suppress(InputError):  # A link in a document may name a path that is no valid glob.
        return compile_glob(request).matches(path)
    return False
