"""Scores several targets side by side, one criterion at a time.

A criterion's code and tables are then still in the processor's caches for the next target. That saves about a
fifth of a run's time.
"""

from collections import deque
from collections.abc import Iterator, Sequence

from rubric_engine.engine.plan import Job
from rubric_engine.engine.scoring import facts_of, scoring_steps
from rubric_engine.model import Scorecard, Settings

_TARGETS = 24
_SMALL = 250_000  # characters


def score_each(jobs: Sequence[Job], settings: Settings) -> Iterator[Scorecard]:
    """Yield a scorecard for each job, in order. Where checks run code or ask the judge, each comes when it is done."""
    size = 1 if settings.is_slow else _TARGETS
    for first in range(0, len(jobs), size):
        yield from _score_side_by_side(jobs[first : first + size], settings)


def _score_side_by_side(jobs: Sequence[Job], settings: Settings) -> list[Scorecard]:
    facts = [facts_of(job, settings) for job in jobs]
    waiting = deque(enumerate(map(scoring_steps, jobs, facts)))
    cards: dict[int, Scorecard] = {}
    while waiting:
        index, steps = waiting.popleft()
        if card := next(steps):
            cards[index] = card
            facts[index].release()
        elif facts[index].size_read > _SMALL:  # It keeps the turn to its end, so that only one large target is held.
            waiting.appendleft((index, steps))
        else:
            waiting.append((index, steps))
    return [cards[index] for index in range(len(jobs))]
