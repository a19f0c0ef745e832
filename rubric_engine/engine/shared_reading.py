"""Lets worker processes share the reading of a large workspace's frontmatter, which each needs in full.

A worker that needs it asks the parent for a portion, reads that, and asks again, until the parent has every portion and
sends it the whole. The others score until they need it too. No worker waits for another: the last portions are handed
out again until they come back, so it does not matter if a worker dies.
"""

import math
from collections import deque
from collections.abc import Sequence
from functools import partial
from multiprocessing.connection import Connection
from typing import NamedTuple

from rubric_engine.engine.plan import Job
from rubric_engine.facts.workspace import Entries, Peer, Workspace

_PORTION = 50  # targets


class PortionRequest(NamedTuple):
    """A worker's request for more, with the portion that it has just read. Workspaces are numbered as in the jobs."""

    workspace: int
    portion_count: int
    done: int | None
    entries: Entries


class Readings:
    """The parent's side: what has been read of each workspace, and which portions are missing."""

    def __init__(self) -> None:
        self._readings: dict[int, tuple[deque[int], Entries]] = {}

    def answer(self, request: PortionRequest) -> int | Entries:
        """Take in what a worker has read. Return the next portion's number, or all the entries if none is left."""
        if request.workspace not in self._readings:
            self._readings[request.workspace] = deque(range(request.portion_count)), {}
        missing, entries = self._readings[request.workspace]
        if request.done is not None and request.done in missing:
            missing.remove(request.done)
            entries.update(request.entries)
        missing.rotate(-1)
        return missing[-1] if missing else entries


def share_reading(jobs: Sequence[Job], parent: Connection) -> None:
    """The worker's side: make the jobs' workspaces read their entries through the parent."""
    at_base = [job.base.job for job in jobs if job.base and job.base.job]
    for number, workspace in enumerate(dict.fromkeys(job.view.workspace for job in (*jobs, *at_base))):
        workspace.entry_reader = partial(_read_with_others, parent, number, workspace)


def _read_with_others(parent: Connection, number: int, workspace: Workspace, peers: Sequence[Peer]) -> Entries:
    count = math.ceil(len(peers) / _PORTION)
    if count <= 1:
        return workspace.read_entries(peers)
    parent.send(PortionRequest(number, count, None, {}))
    while isinstance(answer := parent.recv(), int):
        entries = workspace.read_entries(peers[answer * _PORTION : (answer + 1) * _PORTION])
        parent.send(PortionRequest(number, count, answer, entries))
    shared: Entries = answer
    # Another worker may have listed the workspace at a moment when it held other targets.
    return shared | workspace.read_entries([peer for peer in peers if peer.target.location not in shared])
