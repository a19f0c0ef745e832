"""Records which files were read through `workspace` for each target, since its findings may quote them.

Many targets share a workspace and its caches. Each has a record of its own, so that what is hidden in its findings
does not depend on which others the same process has scored.
"""

from collections.abc import Iterable
from contextvars import ContextVar, Token


class WorkspaceReads:
    """The files that were asked for while this record was open in a `with` block."""

    def __init__(self, files: Iterable[str] = ()) -> None:
        self.files = set(files)
        """Absolute paths, whether or not anything is there."""
        self.shared: set[WorkspaceReads] = set()
        """The records of the work that was done once for many targets, and whose results were used here."""
        self._tokens: list[Token[WorkspaceReads | None]] = []

    def __bool__(self) -> bool:
        return bool(self.files or self.shared)

    def __enter__(self) -> None:
        self._tokens.append(_open_record.set(self))

    def __exit__(self, *error: object) -> None:
        _open_record.reset(self._tokens.pop())


_open_record: ContextVar[WorkspaceReads | None] = ContextVar("open_record", default=None)


def record_file(path: str) -> None:
    """Add a file to the open record, if there is one."""
    if (record := _open_record.get()) is not None:
        record.files.add(path)


def record_shared(reads: WorkspaceReads) -> None:
    """Add what shared work has read to the open record, if there is one."""
    if reads and (record := _open_record.get()) is not None:
        record.shared.add(reads)
