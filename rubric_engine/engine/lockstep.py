"""Scores several targets side by side, one criterion at a time.

A criterion's code and tables are then still in the processor's caches for the next target. That saves about a
fifth of a run's time.
"""

import time
from collections.abc import Iterator, Sequence

from rubric_engine.engine.plan import Job
from rubric_engine.engine.scoring import facts_of, run_to_end, scoring_steps
from rubric_engine.model import Scorecard, Settings

_TARGETS = 24
_LIGHT_CHARACTERS = 250_000
_LIGHT_SECONDS = 0.015  # A rule can build large values from small files, but that takes time.


def score_each(jobs: Sequence[Job], settings: Settings) -> Iterator[Scorecard]:
    """Yield a scorecard for each job, in order. Where checks run code or ask the judge, each comes when it is done."""
    size = 1 if settings.is_slow else _TARGETS
    for first in range(0, len(jobs), size):
        yield from _score_side_by_side(jobs[first : first + size], settings)


def _score_side_by_side(jobs: Sequence[Job], settings: Settings) -> list[Scorecard]:
    scorings = [_Scoring(job, settings) for job in jobs]
    while unfinished := [scoring for scoring in scorings if scoring.card is None]:
        for scoring in unfinished:
            scoring.take_turn()
    return [scoring.card for scoring in scorings if scoring.card]


class _Scoring:
    """One target on its way through its criteria."""

    def __init__(self, job: Job, settings: Settings) -> None:
        self._facts = facts_of(job, settings)
        self._steps = scoring_steps(job, self._facts)
        self._seconds = 0.0
        self.card: Scorecard | None = None

    def take_turn(self) -> None:
        """Take one step. A target that may hold much memory goes on to its end, so that only one such is ever held."""
        started = time.perf_counter()
        self.card = next(self._steps)
        self._seconds += time.perf_counter() - started
        if self.card is None and (self._seconds > _LIGHT_SECONDS or self._facts.size_read > _LIGHT_CHARACTERS):
            self.card = run_to_end(self._steps)
        if self.card:
            self._facts.release()
