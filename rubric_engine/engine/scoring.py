"""Scoring one target: run its criteria, suppress accepted findings, and fold the results into a verdict."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rubric_engine.engine.plan import Job
from rubric_engine.engine.since.old_findings import without_old_findings
from rubric_engine.facts import Facts
from rubric_engine.facts.base import BaseFacts
from rubric_engine.facts.redaction import masked_value, redacted
from rubric_engine.interpreter import observe, run_criterion
from rubric_engine.model import CriterionResult, Observation, Outcome, Scorecard, Settings, Unscored
from rubric_engine.verdict import fold, grade
from rubric_engine.waivers import suppress
from rubric_engine.waivers.enforcement import as_enforced_on

Steps = Iterator[Scorecard | None]
"""Gives None after each piece of work, and a scorecard at the end."""


def facts_of(job: Job, settings: Settings) -> Facts:
    """Open a job's target. With `--since`, no code is run for one that has not changed."""
    base = None
    if job.base:
        base = BaseFacts(job.base.ref, job.base.job.target if job.base.job else None, changed=job.base.changed)
        settings = settings if job.base.changed else replace(settings, allow_exec=False, judge="off")
    return Facts(
        job.target, settings, None, job.rubric, job.criteria, view=job.view, other_views=job.other_views, base=base
    )


def score_with(job: Job, facts: Facts) -> Scorecard:
    """Score a job's target from facts that the caller keeps."""
    return run_to_end(scoring_steps(job, facts))


def unscorable(job: Job, settings: Settings, cause: Unscored) -> Scorecard:
    """Make the scorecard of a target on which nothing could be run."""
    facts = facts_of(job, settings)
    observations = [observe(criterion, Outcome(unfinished=cause), facts) for criterion in job.criteria]
    return run_to_end(_closing_steps(job, facts, observations))


def scoring_steps(job: Job, facts: Facts) -> Steps:
    """Score a job's target a criterion at a time, so that the caller can let other targets take their turns."""
    observations = []
    for criterion in job.criteria:
        observations.append(run_criterion(criterion, facts))
        yield None
    yield from _closing_steps(job, facts, observations)


def run_to_end(steps: Steps) -> Scorecard:
    """Take the remaining steps, and return the scorecard."""
    return next(filter(None, steps))


def _closing_steps(job: Job, facts: Facts, observed: Iterable[Observation]) -> Steps:
    observations = [redacted(observation, facts) for observation in observed]
    if job.rubric.waivers or job.accepted:
        today = facts.settings.today
        observations = [suppress(each, job.target, job.rubric, job.accepted, today) for each in observations]
    if job.base:
        # No code is run on the base, and the judge is not asked.
        settings = replace(facts.settings, root=job.base.root, allow_exec=False, judge="off")
        old_facts = facts_of(job.base.job, settings) if job.base.job else None
        for index, observation in enumerate(observations):
            observations[index] = without_old_findings(observation, job.base, facts, old_facts)
            yield None
        if old_facts:
            old_facts.release()
    yield _scorecard(job, facts, observations)


def _scorecard(job: Job, facts: Facts, observations: Iterable[Observation]) -> Scorecard:
    target, rubric, settings = job.target, job.rubric, facts.settings
    results = tuple(grade(as_enforced_on(settings.today, each), rubric.penalties) for each in observations)
    if job.requires_all:
        results = tuple(map(_required_if_unscored, results))
    with facts.workspace_reads:
        tags = {name: masked_value(facts, tag.value(facts)) for name, tag in rubric.tags.items()}
    return Scorecard(
        workspace=target.workspace.name if target.workspace else None,
        project_id=target.name,
        path=target.path,
        rubric=rubric.ref,
        evaluated_at=settings.now.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        video=facts.video_file,
        selection=settings.selection,
        usage=job.usage,
        criteria=results,
        overall=fold(results, [criterion.weight for criterion in job.criteria]),
        kind=target.kind,
        tags=tags,
    )


def _required_if_unscored(result: CriterionResult) -> CriterionResult:
    return replace(result, severity="fail") if result.unscored and result.severity == "warn" else result
