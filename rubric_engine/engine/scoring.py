"""Scoring one target: run its criteria, suppress accepted findings, and fold the results into a verdict."""

from collections.abc import Iterable
from dataclasses import replace

from rubric_engine.engine.plan import Base, Job
from rubric_engine.engine.since.old_findings import without_old_findings
from rubric_engine.facts import Facts
from rubric_engine.facts.base import BaseFacts
from rubric_engine.facts.redaction import masked_value, redacted
from rubric_engine.interpreter import interpret, observe
from rubric_engine.model import CriterionResult, Observation, Outcome, Scorecard, Settings, Unscored
from rubric_engine.verdict import fold, grade
from rubric_engine.waivers import suppress
from rubric_engine.waivers.enforcement import as_enforced_on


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
    return scorecard(job, facts, interpret(job.criteria, facts))


def unscorable(job: Job, settings: Settings, cause: Unscored) -> Scorecard:
    """Make the scorecard of a target on which nothing could be run."""
    facts = facts_of(job, settings)
    return scorecard(job, facts, [observe(criterion, Outcome(unfinished=cause), facts) for criterion in job.criteria])


def scorecard(job: Job, facts: Facts, observations: Iterable[Observation]) -> Scorecard:
    """Make a target's scorecard from what its criteria observed."""
    target, rubric, settings = job.target, job.rubric, facts.settings
    observations = [redacted(observation, facts) for observation in observations]
    if rubric.waivers or job.accepted:
        observations = [suppress(each, target, rubric, job.accepted, settings.today) for each in observations]
    if job.base:
        observations = _compared(observations, job.base, facts)
    results = tuple(grade(as_enforced_on(settings.today, each), rubric.penalties) for each in observations)
    if job.requires_all:
        results = tuple(map(_required_if_unscored, results))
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
        tags={name: masked_value(facts, tag.value(facts)) for name, tag in rubric.tags.items()},
    )


def _compared(observations: Iterable[Observation], base: Base, facts: Facts) -> list[Observation]:
    """Suppress what the base had too. No code is run there, and the judge is not asked."""
    settings = replace(facts.settings, root=base.root, allow_exec=False, judge="off")
    old_facts = facts_of(base.job, settings) if base.job else None
    compared = [without_old_findings(observation, base, facts, old_facts) for observation in observations]
    if old_facts:
        old_facts.release()
    return compared


def _required_if_unscored(result: CriterionResult) -> CriterionResult:
    return replace(result, severity="fail") if result.unscored and result.severity == "warn" else result
