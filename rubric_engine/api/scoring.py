"""Scoring one target: interpret, suppress, fold."""

import os
from collections.abc import Iterable
from datetime import UTC, datetime

from rubric_engine.api.plan import Job
from rubric_engine.facts import Catalog, Facts
from rubric_engine.interpreter import interpret, observe
from rubric_engine.model import Observation, Outcome, Scorecard, Selection, Settings, Unscored
from rubric_engine.verdict import fold, grade
from rubric_engine.waivers import suppress


def score(job: Job, settings: Settings, catalog: Catalog | None = None) -> tuple[Scorecard, Facts]:
    """The scorecard, and the facts that it was made from."""
    facts = Facts(job.target, settings, catalog, job.rubric, job.criteria)
    return _scorecard(job, facts, interpret(job.criteria, facts)), facts


def unscorable(job: Job, settings: Settings, cause: Unscored) -> Scorecard:
    """The scorecard of a target on which nothing could be run."""
    facts = Facts(job.target, settings)
    return _scorecard(job, facts, [observe(criterion, Outcome(unfinished=cause), facts) for criterion in job.criteria])


def _scorecard(job: Job, facts: Facts, observations: Iterable[Observation]) -> Scorecard:
    target, rubric, settings = job.target, job.rubric, facts.settings
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if rubric.waivers or job.accepted:
        observations = [suppress(one, target, rubric, job.accepted, now[:10]) for one in observations]
    results = tuple(grade(observation, rubric.penalties) for observation in observations)
    video = os.path.join(target.location, facts.target.video)
    return Scorecard(
        workspace=target.workspace.name if target.workspace else None,
        project_id=facts.target.name,
        path=target.path,
        rubric=rubric.ref,
        evaluated_at=now,
        video=video if os.path.isfile(video) else None,
        selection=Selection(settings.only, settings.stage) if settings.only or settings.stage else None,
        usage=facts.usage,
        criteria=results,
        overall=fold(results, [criterion.weight for criterion in job.criteria]),
        kind=target.kind,
    )
