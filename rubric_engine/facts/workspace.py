"""What expressions call `workspace`: the files around a target, and the other targets of its group."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from rubric_engine.facts.catalog import Catalog
from rubric_engine.facts.data_files import DataFiles
from rubric_engine.facts.document import Document
from rubric_engine.facts.frontmatter import ParsedAhead
from rubric_engine.facts.path_filters import IgnoredDotfiles, IgnoredFiles, PathFilter
from rubric_engine.facts.tree import File, Tree
from rubric_engine.facts.workspace_reads import WorkspaceReads, record_file, record_shared
from rubric_engine.model import SkillEntry, Target, Unscored
from rubric_engine.model.vocabulary import Record
from rubric_engine.support import limits
from rubric_engine.support.errors import LimitError
from rubric_engine.support.paths import is_within, relative
from rubric_engine.support.repositories import Repositories
from rubric_engine.support.text import Text


class WorkspaceTree(Tree):
    """The files under a workspace's root. Many targets share it, so findings name its files by absolute path."""

    noun = "workspace"

    def __init__(self, target: Target, filters: tuple[PathFilter, ...]) -> None:
        super().__init__(target, filters)
        self.all_reads = WorkspaceReads()
        """What this process has read here, for any target."""

    def finding_path(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.folder, path))

    def record(self, path: str) -> None:
        """Record a path or a glob as asked for by the target being scored, even if the answer is cached."""
        if is_within(absolute := self.finding_path(path), self.folder):
            record_file(absolute)
            self.all_reads.files.add(absolute)

    def read(self, path: str) -> Text:
        self.record(path)
        return super().read(path)

    def markdown(self, path: str) -> Document:
        self.record(path)
        return super().markdown(path)

    def lacks_anchor(self, path: str, anchor: str) -> bool:
        with WorkspaceReads():  # The answer quotes nothing, and only the first target to ask for it reads the file.
            return super().lacks_anchor(path, anchor)


class Peer(Record):
    """One of `workspace.targets`. If its frontmatter cannot be read, that is its own fault, and here it is empty."""

    SHAPE = "peer"

    def __init__(self, target: Target, workspace_path: str, filters: tuple[PathFilter, ...] = ()) -> None:
        self.target = target
        self.name = target.name
        self.workspace_path = workspace_path
        self.filters = filters

    @property
    def frontmatter(self) -> dict[str, Any]:
        return self._fields[0]

    @property
    def description(self) -> str:
        return self._fields[1]

    @cached_property
    def _fields(self) -> tuple[dict[str, Any], str]:
        document = self.read()
        return (document.frontmatter, document.field_text("description")) if document else ({}, "")

    def read(self) -> Document | None:
        """Read its main document, if it has one whose frontmatter can be used."""
        with suppress(Unscored):
            if self.target.document:
                tree = Tree(self.target, self.filters)
                document = tree.markdown(self.target.document)
                tree.release()
                return None if document.block.error else document
        return None

    def place(self, field: str | None = None) -> tuple[str, int | None]:
        return self.target.main_path, None


Entries = dict[str, SkillEntry | None]
"""The name and description of targets, by location. One that cannot be read has None."""


class Workspace(Record):
    """A workspace's files, and the targets of one group in it. Each process reads them once, when first asked."""

    SHAPE = "workspace"

    def __init__(
        self,
        root: Path,
        list_targets: Callable[[], Iterable[Target]] = tuple,
        repositories: Repositories | None = None,
        filters: tuple[PathFilter, ...] = (),
    ) -> None:
        self.root = root
        self.name = root.name
        self.repositories = repositories or Repositories()
        self.filters = filters
        """What is kept from every check in this workspace."""
        self.catalog = Catalog(self._skills)
        self.targets_were_read = False
        """Whether an expression has asked for `targets`."""
        self.parsed_ahead = ParsedAhead()
        self.entry_reader: Callable[[Sequence[Peer]], Entries] = self.read_entries
        """Reads the entries of all the peers. A worker process sets its own, which shares the work with the others."""
        self._list_targets = list_targets

    @cached_property
    def tree(self) -> WorkspaceTree:
        top = str(self.root)
        ignored = IgnoredFiles(self.repositories, top), IgnoredDotfiles(self.repositories, top)
        return WorkspaceTree(Target(".", "folder", top), (*ignored, *self.filters))

    @cached_property
    def data_files(self) -> DataFiles:
        return DataFiles(self.tree)

    def files(self, glob: str) -> list[File]:
        self.tree.record(glob)
        return self.tree.files(glob)

    def exists(self, path: str) -> bool:
        self.tree.record(path)
        return self.tree.exists(path)

    def text(self, path: str) -> str:
        return self.tree.require(path).text

    def data(self, path: str) -> Any:
        self.tree.record(path)
        return self.data_files.parsed(path).value

    def markdown(self, path: str) -> Document:
        return self.tree.markdown(path)

    def place_of_result(self, method: str, argument: str) -> tuple[str, int | None] | None:
        return self.tree.finding_path(argument), None

    @property
    def targets(self) -> list[Peer]:
        self.targets_were_read = True
        record_shared(self._documents_of_peers)
        self.tree.all_reads.shared.add(self._documents_of_peers)
        return self.peers

    @cached_property
    def _documents_of_peers(self) -> WorkspaceReads:
        return WorkspaceReads(peer.target.main_path for peer in self.peers)

    @cached_property
    def peers(self) -> list[Peer]:
        """Every target of the group, whatever paths the run was given, in the order of their paths."""
        filters = (IgnoredDotfiles(self.repositories, str(self.root)), *self.filters)
        peers = [Peer(target, relative(target.location, self.root), filters) for target in self._list_targets()]
        if len(peers) > limits.WORKSPACE_TARGETS:
            message = f"the workspace has over {limits.WORKSPACE_TARGETS:,} targets to compare"
            raise LimitError(message, "Split it into several workspaces, or `exclude` some.")
        return peers

    @cached_property
    def entries(self) -> dict[Peer, SkillEntry]:
        """The name and description of each of the peers whose frontmatter can be read."""
        entries = self.entry_reader(self.peers)
        return {peer: entry for peer in self.peers if (entry := entries.get(peer.target.location))}

    def read_entries(self, peers: Sequence[Peer]) -> Entries:
        """Read the entries of some of the peers in this process."""
        return {peer.target.location: self._entry_of(peer) for peer in peers}

    def _entry_of(self, peer: Peer) -> SkillEntry | None:
        if (document := peer.read()) is None:
            return None
        self.parsed_ahead.keep(peer.target.location, document.source.text, document.block)
        return SkillEntry(peer.target.path, document.field_text("name"), document.field_text("description"))

    @cached_property
    def main_files(self) -> dict[str, str]:
        """For each name in the targets' frontmatter, the absolute path of a document that has it."""
        return {entry.name: peer.target.main_path for peer, entry in self.entries.items()}

    def _skills(self) -> Iterator[SkillEntry]:
        return (entry for peer, entry in self.entries.items() if peer.target.kind != "folder")

    def __reduce__(self) -> tuple[Any, ...]:
        return Workspace, (self.root, self._list_targets, self.repositories, self.filters)
