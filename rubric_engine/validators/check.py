"""A validator and its options, as a `Check`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

from rubric_engine.facts import Facts
from rubric_engine.interpreter import as_unscored
from rubric_engine.model import SEVERITY_RANK, CheckKind, Criterion, Outcome, Problem, Reason, Subject, Unscored
from rubric_engine.validators.registry import Options, Validator

_CLEAN = Outcome(value=0)


class Wording(Protocol):
    """A criterion's own `message` or `fix`."""

    def render(self, subject: Subject, **names: Any) -> str: ...


@dataclass(frozen=True)
class ValidatorCheck:
    """Its measure is the count of findings."""

    validator: Validator
    given: Options
    message: Wording | None = None
    fix: Wording | None = None
    kind: CheckKind = "deterministic"

    @cached_property
    def options(self) -> Any:
        return self.validator.settle(self.given)

    def run(self, subject: Facts, criterion: Criterion) -> Outcome:
        problems: list[Problem] = []
        unfinished = None
        try:
            for problem in self.validator.function(subject, self.options) or ():
                problems.append(_checked(problem))
        except Exception as error:
            unfinished = as_unscored(error)
        if not problems and unfinished is None:
            return _CLEAN
        if problems and (self.message or self.fix):
            problems = self._reworded(problems, subject)
        return Outcome(tuple(problems), len(problems), unfinished=unfinished)

    def _reworded(self, problems: list[Problem], subject: Facts) -> list[Problem]:
        message, fix = (text and text.render(subject, value=len(problems)) for text in (self.message, self.fix))
        return [
            replace(
                one, message=message or one.message, fix=fix or one.fix, key=one.message if one.key is None else one.key
            )
            for one in problems
        ]

    def __getstate__(self) -> dict[str, Any]:
        """What `prepare` makes need not be picklable: each process makes its own."""
        return {name: value for name, value in vars(self).items() if name != "options"}


def _checked(problem: object) -> Problem:
    """A plugin's mistake has to surface here, where it breaks only its own criterion."""
    if not isinstance(problem, Problem):
        raise TypeError(f"a validator must yield Problem, not {type(problem).__name__}")
    texts = (problem.fix, problem.file, problem.code, problem.key, problem.excerpt)
    if not (
        isinstance(problem.message, str)
        and all(text is None or isinstance(text, str) for text in texts)
        and isinstance(problem.line, int | None)
        and isinstance(problem.excess, int | float | None)
        and (problem.severity is None or problem.severity in SEVERITY_RANK)
    ):
        raise TypeError(f"a field of {problem!r} has the wrong type")
    return problem


@dataclass(frozen=True)
class UnavailableCheck:
    """Stands in for a validator that is not installed, or is broken."""

    reason: Reason
    message: str
    fix: str
    kind: CheckKind = "deterministic"

    def run(self, subject: Subject, criterion: Criterion) -> Outcome:
        raise Unscored(self.reason, self.message, fix=self.fix)
