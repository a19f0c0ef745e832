"""The facts of one target."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from rubric_engine.facts.base import BaseFacts
from rubric_engine.facts.catalog import Catalog
from rubric_engine.facts.data_files import DataFiles
from rubric_engine.facts.document import Document
from rubric_engine.facts.history import last_changed
from rubric_engine.facts.matches import Match, find
from rubric_engine.facts.path_filters import IgnoredFiles, PathFilter
from rubric_engine.facts.tree import File, Tree
from rubric_engine.facts.workspace import Workspace
from rubric_engine.facts.workspace_reads import WorkspaceReads
from rubric_engine.model import Criterion, Rubric, Settings, Target, Unscored
from rubric_engine.model.run import DEFAULT_VIDEO
from rubric_engine.model.vocabulary import FUNCTIONS, Record
from rubric_engine.parsing.parsed import Parsed
from rubric_engine.support.errors import InputError
from rubric_engine.support.paths import is_within, relative
from rubric_engine.support.patterns import compile_pattern

if TYPE_CHECKING:
    from rubric_engine.facts.media import Media

T = TypeVar("T")
_CHARACTERS_PER_ENTRY = 100


@dataclass(frozen=True)
class TargetFacts(Target, Record):
    """A target, with the extra fields that expressions can read."""

    SHAPE = "target"
    video: str = DEFAULT_VIDEO
    workspace_path: str = "."

    @property
    def folder_name(self) -> str:
        """The name of the folder that holds the main document."""
        return os.path.basename(self.folder) if self.kind == "file" else self.name

    @cached_property
    def last_changed(self) -> str:
        return last_changed(self)


class View(NamedTuple):
    """What a criterion may see: the workspace and group around the target, and the filters that hide files."""

    workspace: Workspace
    filters: tuple[PathFilter, ...] = ()


class Facts:
    """What a validator is given. It has the names and functions that expressions have.

    A fact that cannot be had raises `Unscored`, which makes the criterion `na`: a validator need not catch it.
    """

    def __init__(
        self,
        scored: Target,
        settings: Settings | None = None,
        catalog: Catalog | None = None,
        rubric: Rubric | None = None,
        criteria: tuple[Criterion, ...] = (),
        *,
        view: View | None = None,
        other_views: Mapping[str, View] | None = None,
        base: BaseFacts | None = None,
    ) -> None:
        self.settings = settings or Settings()
        self.view = view or View(Workspace(scored.workspace or Path(scored.folder)))
        self.workspace = self.view.workspace
        self.target = TargetFacts(
            **{field.name: getattr(scored, field.name) for field in fields(Target)},
            video=self.settings.video or DEFAULT_VIDEO,
            workspace_path=relative(scored.location, self.workspace.root),
        )
        self.catalog = catalog or self.workspace.catalog
        self.rubric = rubric
        self.criteria = criteria
        """The criteria that this run applies to the target."""
        self.tree = Tree(scored, self.view.filters, self.workspace.parsed_ahead)
        self.quoted_files: set[str] = set()
        """The absolute paths of other targets' files that a finding quotes. Their secrets are hidden in it too."""
        self.workspace_reads = WorkspaceReads()
        self.plugin_criteria: set[str] = set()
        """The ids of those that have run a plugin. Its threads and caches can read past `workspace_reads`."""
        self._base = base
        self._other_views = other_views or {}
        self._other_facts: dict[View, Facts] = {}
        self._data_files = DataFiles(self.tree)
        self._lines: dict[str, list[str]] = {}
        self._memos: dict[object, Any] = {}

    def for_criterion(self, criterion_id: str) -> "Facts":
        """Return the facts that one criterion sees: these same ones, unless it has a view of its own."""
        view = self._other_views.get(criterion_id)
        if view is None:
            return self
        if view not in self._other_facts:
            self._other_facts[view] = Facts(
                self.target, self.settings, None, self.rubric, self.criteria, view=view, base=self._base
            )
        return self._other_facts[view]

    @property
    def size_read(self) -> int:
        """Roughly how much of the target is in memory, in characters."""
        others = sum(facts.size_read for facts in self._other_facts.values())
        return self.tree.characters_read + _CHARACTERS_PER_ENTRY * self.tree.entries_listed + others

    def release(self) -> None:
        """Let go of the files that were read, and of the work that criteria shared."""
        for facts in (self, *self._other_facts.values()):
            facts.tree.release()
            facts._memos.clear()

    @property
    def main_file(self) -> str | None:
        """The name of the main document."""
        return self.target.document

    @property
    def folder(self) -> Path:
        """The target's folder, absolute. Reading through it goes round the limits that the other methods keep."""
        return Path(self.tree.folder)

    @property
    def video_file(self) -> str | None:
        """The absolute path of the target's video, if there is one."""
        path = os.path.join(self.target.location, self.target.video)
        return path if os.path.isfile(path) else None

    @property
    def body(self) -> Document:
        file = self.target.document
        if file is None:
            fix = 'Read a file with `markdown("FILE")`, or add `when: target.kind != "folder"`.'
            raise Unscored("missing-input", "this folder has no SKILL.md, so it has no frontmatter or body", fix=fix)
        return self.tree.documents.get(file) or self.markdown(file)

    @property
    def frontmatter(self) -> dict[str, Any]:
        return self.body.frontmatter

    @property
    def base(self) -> BaseFacts:
        if self._base is None:
            raise Unscored("not-applicable", "there is no base without --since")
        return self._base

    @property
    def base_if_read(self) -> Target | None:
        """The target as it was at the merge base, if a check has read any of it."""
        return self._base.target_if_read if self._base else None

    def note_quoted_rival(self, name: str) -> None:
        """Record that a finding quotes the name of another skill, which may hold a secret."""
        if file := self.workspace.main_files.get(name):
            self.quoted_files.add(file)

    @cached_property
    def name(self) -> str:
        return self.body.field_text("name")

    @cached_property
    def description(self) -> str:
        return self.body.field_text("description")

    def files(self, glob: str) -> list[File]:
        return self.tree.files(glob)

    @cached_property
    def text_files(self) -> list[File]:
        if self.main_file:
            self.tree.require(self.main_file)  # A search that left the main document out must not pass.
        return [file for file in self.tree.text_files if file.path == self.main_file or not self.is_ignored(file)]

    def is_ignored(self, file: File) -> bool:
        """Whether git ignores one of the target's files. It does not count if the whole target is ignored."""
        if self.target.repository is None or self.target.kind == "file":
            return False
        repositories, folder = self.workspace.repositories, self.tree.folder
        is_rejected = IgnoredFiles(repositories, folder).rejection(os.path.join(folder, file.path)) is not None
        return is_rejected and not IgnoredFiles(repositories, str(self.target.repository)).rejection(folder)

    def find(self, pattern: str, glob: str | list[File] | None = None) -> list[Match]:
        files = [self.tree.file(self.body.file)] if glob is None else glob
        return find(self.tree, compile_pattern(pattern), files)

    def exists(self, path: str) -> bool:
        return os.path.isfile(path) if path == self.settings.video else self.tree.exists(path)

    def text(self, path: str) -> str:
        return self.tree.require(path).text

    def markdown(self, path: str) -> Document:
        return self.tree.markdown(path)

    def data(self, path: str) -> Any:
        return self.parsed(path).value

    def parsed(self, path: str) -> Parsed:
        """A data file, with the position of each entry."""
        return self._data_files.parsed(path)

    def media(self, path: str) -> "Media":
        from rubric_engine.facts.media import probe

        return self.once(("media", path), lambda: probe(self, path))

    def once(self, key: object, compute: Callable[[], T]) -> T:
        """Work that several criteria share, done once for this target."""
        if key not in self._memos:
            self._memos[key] = compute()
        found: T = self._memos[key]
        return found

    def once_per_workspace(self, key: object, compute: Callable[[], T]) -> T:
        """Work that depends only on the workspace, done once for all its targets."""
        return self.catalog.cached((self.workspace, key), compute)

    @property
    def today(self) -> str:
        return self.settings.today

    def fact(self, name: str, *arguments: Any) -> Any:
        found = getattr(self, name)
        return found(*arguments) if name in FUNCTIONS else found

    def locate(self, container: object, key: str | int | None) -> tuple[str, int | None] | None:
        if container is None:
            if self.main_file is None or key not in ("name", "description", "frontmatter"):
                return None
            return self.main_file, 1 if key == "frontmatter" else self.body.block.line(key)
        return self._data_files.locate(container, key) or self.workspace.data_files.locate(container, key)

    def as_written(self, container: object, key: str) -> str | None:
        sources = (self._data_files, self.workspace.data_files, self._base and self._base.data_files)
        return next(filter(None, (source.as_written(container, key) for source in sources if source)), None)

    def path_from_target(self, file: str) -> str:
        """Rewrite the absolute path of a workspace's file so that it starts at the target, as a finding's does."""
        is_workspaces = os.path.isabs(file) and is_within(file, self.workspace.root) and self.workspace_reads
        return relative(file, self.target.folder) if is_workspaces else file

    def line_text(self, file: str, line: int) -> str | None:
        if file not in self._lines:
            try:
                self._lines = {file: self._source_of(file).split("\n")}
            except InputError:
                return None
        lines = self._lines[file]
        return lines[line - 1] if 0 < line <= len(lines) else None

    def entry_text(self, file: str, line: int) -> str | None:
        last = self._data_files.last_line(file, line)
        return "\n".join(self.line_text(file, number) or "" for number in range(line, last + 1))

    def _source_of(self, file: str) -> str:
        if file.startswith("../") and self.workspace_reads:
            absolute = os.path.normpath(os.path.join(self.target.folder, file))
            return self.workspace.tree.read(relative(absolute, self.workspace.root)).text
        return self.tree.read(file).text
