"""Runs criteria on a target. It knows nothing about skills, or about what kind of check it is running."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from rubric_engine.model import (
    SEVERITY_RANK,
    Criterion,
    Finding,
    Observation,
    Outcome,
    Problem,
    Severity,
    Subject,
    Unscored,
)
from rubric_engine.support import limits
from rubric_engine.support.errors import InputError
from rubric_engine.support.wording import shorten

_MESSAGE_WIDTH = 2000
_EXCERPT_WIDTH = 400
UNSCORED = "unscored"
"""The start of the id of the finding that says why a criterion is `na`."""

# Many targets have the very same finding, such as a missing section. They share one object, which is pickled once.
_shared_finding = lru_cache(maxsize=1024, typed=True)(Finding)


def interpret(criteria: Iterable[Criterion], subject: Subject) -> list[Observation]:
    """Observe every criterion. One that crashes or lacks its input is unscored, and the rest still run."""
    return list(one_at_a_time(criteria, subject))


def one_at_a_time(criteria: Iterable[Criterion], subject: Subject) -> Iterator[Observation]:
    """The same, where each criterion runs only when its observation is asked for."""
    return (observe(criterion, _outcome(criterion, subject), subject) for criterion in criteria)


def _outcome(criterion: Criterion, subject: Subject) -> Outcome:
    try:
        if criterion.when is not None and not criterion.when.holds(subject):
            return Outcome(unfinished=Unscored("not-applicable", "`when` is false"))
        return criterion.check.run(subject, criterion)
    except (Exception, SystemExit) as error:  # A plugin that calls sys.exit must not end the run.
        return Outcome(unfinished=as_unscored(error))


def as_unscored(error: BaseException) -> Unscored:
    """Whatever stopped a check, as the reason that its criterion is `na`."""
    if isinstance(error, Unscored):
        return error.with_traceback(None)  # Its frames would hold the target's facts in a cycle.
    if isinstance(error, InputError):
        return Unscored("error", error.message, fix=error.hint)
    return Unscored(
        "error",
        f"the check crashed: {type(error).__name__}: {error}",
        fix="Report this to whoever maintains the check, with the target that caused it.",
    )


def observe(criterion: Criterion, outcome: Outcome, subject: Subject) -> Observation:
    """Give an outcome's problems their severity, place and identity."""
    problems, value, score, stop = outcome
    findings = tuple(_findings(criterion, problems, subject)) if problems else ()
    if stop is None:
        return Observation(criterion, findings, value, score)
    if stop.reason != "not-applicable":
        problem = stop.problem
        problem = problem if problem.fix else replace(problem, fix="Supply it, and check again.")
        findings += (_finding(criterion, problem, f"{UNSCORED}.{stop.reason}", "info", subject, {}),)
    return Observation(criterion, findings, value, score, stop.reason)


def _findings(criterion: Criterion, problems: Sequence[Problem], subject: Subject) -> Iterator[Finding]:
    tolerated = len(problems) <= criterion.bar.findings
    ceiling: Severity = "info" if tolerated else criterion.severity
    repeats: dict[str, int] = {}
    for problem in _capped(problems):
        severity = min(ceiling, problem.severity, key=SEVERITY_RANK.__getitem__) if problem.severity else ceiling
        kind = f"{criterion.id}.{problem.code}" if problem.code else criterion.id
        yield _finding(criterion, problem, kind, severity, subject, repeats)


def _capped(problems: Sequence[Problem]) -> Sequence[Problem]:
    """Past the limit, one problem stands for the rest, and is as severe as the worst of them."""
    shown, rest = problems[: limits.FINDINGS_PER_CRITERION], problems[limits.FINDINGS_PER_CRITERION :]
    if not rest:
        return shown
    worst = max((problem.severity or "fail" for problem in rest), key=SEVERITY_RANK.__getitem__)
    message = f"{len(rest):,} more findings are not listed"
    return [
        *shown,
        Problem(message, fix="Fix those above first.", code="more", severity=worst, key="", excess=len(rest)),
    ]


def _finding(
    criterion: Criterion, problem: Problem, kind: str, severity: Severity, subject: Subject, repeats: dict[str, int]
) -> Finding:
    file = problem.file or subject.main_file
    excerpt = problem.excerpt
    if excerpt is None and file and problem.line:
        excerpt = shorten((subject.line_text(file, problem.line) or "").strip(), _EXCERPT_WIDTH)
    # Content and not position, so that moving lines keeps a fingerprint. Identical problems are numbered.
    content = problem.message if problem.key is None else problem.key
    identity = "\0".join((criterion.id, kind, file or "", " ".join(content.split())))
    repeats[identity] = repeats.get(identity, 0) + 1
    digest = hashlib.sha256(f"{identity}\0{repeats[identity]}".encode("utf-8", "backslashreplace"))
    return _shared_finding(
        id=kind,
        severity=severity,
        category=criterion.category,
        message=shorten(problem.message, _MESSAGE_WIDTH),
        fix_hint=problem.fix,
        file=file,
        line=problem.line if file else None,
        fingerprint=digest.hexdigest()[:16],
        excerpt=excerpt or None,
        excess=problem.excess,
    )
