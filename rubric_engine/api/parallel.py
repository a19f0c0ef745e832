"""Handing batches of targets to an executor, and keeping their order."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from itertools import islice

from rubric_engine.api.plan import Job, Plan
from rubric_engine.api.scoring import score, unscorable
from rubric_engine.facts import Catalog
from rubric_engine.model import Scorecard, Settings, Unscored

_BATCH = 48
_EXECUTOR_WINDOW = 256
_DIED = Unscored(
    "error",
    "the process that was scoring this target died",
    fix="Check it alone with `--jobs 1`. The cause is usually a lack of memory, or a plugin that crashes.",
)

_run: tuple[Plan, Catalog] | None = None
"""In a worker of our own pool: the whole run, which it is given once."""
_latest: dict[str, Catalog] = {}
"""In a worker of someone else's executor: the catalog of the latest run, with the indexes built on it."""


def on_executor(plan: Plan, catalog: Catalog, executor: Executor) -> Iterator[Scorecard]:
    """The executor stays the caller's: it is not shut down, and its own failures are raised."""
    token = os.urandom(8).hex()

    def submit(batch: range) -> "Future[list[Scorecard]]":
        return executor.submit(_score_sent, plan.jobs[batch.start : batch.stop], plan.settings, catalog, token)

    return _in_order(submit, _batches(plan, 0, 16), _EXECUTOR_WINDOW)


def in_processes(plan: Plan, catalog: Catalog, workers: int) -> Iterator[Scorecard]:
    """A worker that dies costs only the target that killed it."""
    done = 0
    while done < len(plan.jobs):
        try:
            with _pool(plan, catalog, workers) as pool:
                batches = _batches(plan, done, workers * 4)
                for card in _in_order(lambda batch: pool.submit(_score_range, batch), batches, workers * 3):
                    done += 1
                    yield card
        except BrokenExecutor:
            suspects = range(done, min(done + _BATCH * workers * 3, len(plan.jobs)))
            yield from _one_by_one(plan, catalog, suspects)
            done = suspects.stop


def _one_by_one(plan: Plan, catalog: Catalog, indexes: range) -> Iterator[Scorecard]:
    left = deque(indexes)
    while left:
        try:
            with _pool(plan, catalog, 1) as pool:
                while left:
                    yield from pool.submit(_score_range, range(left[0], left[0] + 1)).result()
                    left.popleft()
        except BrokenExecutor:
            yield unscorable(plan.jobs[left.popleft()], plan.settings, _DIED)


def _batches(plan: Plan, start: int, at_least: int) -> Iterator[range]:
    total = len(plan.jobs)
    is_slow = plan.settings.allow_exec or plan.settings.judge == "on"
    size = 1 if is_slow else max(1, min(_BATCH, total // at_least))
    return (range(first, min(first + size, total)) for first in range(start, total, size))


def _in_order(
    submit: Callable[[range], "Future[list[Scorecard]]"], batches: Iterator[range], window: int
) -> Iterator[Scorecard]:
    """Only `window` batches are out at once, so that a slow reader does not fill the memory."""
    pending = deque(map(submit, islice(batches, window)))
    try:
        while pending:
            cards = pending.popleft().result()
            pending.extend(map(submit, islice(batches, 1)))
            yield from cards
    finally:
        for future in pending:
            future.cancel()


@contextmanager
def _pool(plan: Plan, catalog: Catalog, workers: int) -> Iterator[Executor]:
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    pool = ProcessPoolExecutor(workers, context, initializer=_start_worker, initargs=(plan, catalog))
    try:
        yield pool
    except BaseException:  # Ctrl-C or a closed pipe: do not wait for the work in hand.
        for process in list((pool._processes or {}).values()):
            process.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(plan: Plan, catalog: Catalog) -> None:
    global _run
    _run = plan, catalog
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


def _score_range(batch: range) -> list[Scorecard]:
    assert _run is not None
    plan, catalog = _run
    return [score(plan.jobs[index], plan.settings, catalog)[0] for index in batch]


def _score_sent(jobs: Sequence[Job], settings: Settings, catalog: Catalog, token: str) -> list[Scorecard]:
    global _latest
    catalog = _latest.get(token, catalog)
    _latest = {token: catalog}
    return [score(job, settings, catalog)[0] for job in jobs]
