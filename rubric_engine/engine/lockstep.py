"""Scores several targets side by side, one criterion at a time.

A criterion's code and tables are then still in the processor's caches for the next target. That saves about a
fifth of a run's time.
"""

from collections.abc import Iterator, Sequence

from rubric_engine.engine.plan import Job
from rubric_engine.engine.scoring import facts_of, scorecard
from rubric_engine.interpreter import run_criterion
from rubric_engine.model import Observation, Scorecard, Settings

_TARGETS = 24
_SMALL = 250_000  # characters


def score_each(jobs: Sequence[Job], settings: Settings) -> Iterator[Scorecard]:
    """Yield a scorecard for each job, in order. Where checks run code or ask the judge, each comes when it is done."""
    size = 1 if settings.is_slow else _TARGETS
    for first in range(0, len(jobs), size):
        scorings = [_Scoring(job, settings) for job in jobs[first : first + size]]
        while unfinished := [scoring for scoring in scorings if scoring.card is None]:
            for scoring in unfinished:
                scoring.advance()
        yield from (scoring.card for scoring in scorings if scoring.card)


class _Scoring:
    """One target on its way through its criteria."""

    def __init__(self, job: Job, settings: Settings) -> None:
        self._job = job
        self._facts = facts_of(job, settings)
        self._observations: list[Observation] = []
        self.card: Scorecard | None = None

    def advance(self) -> None:
        """Run its next criterion, or make its scorecard. A large target runs to the end, so that only one is held."""
        for criterion in self._job.criteria[len(self._observations) :]:
            self._observations.append(run_criterion(criterion, self._facts))
            if self._facts.size_read <= _SMALL:
                return
        self.card = scorecard(self._job, self._facts, self._observations)
        self._facts.release()
