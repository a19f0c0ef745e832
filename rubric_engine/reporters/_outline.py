"""What the two reports for people choose to show, and in which order."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rubric_engine.model import SEVERITY_RANK, VERDICTS, CriterionResult, Finding, Report, Scorecard
from rubric_engine.reporters._findings import is_explanation
from rubric_engine.reporters._tally import Tally

DETAILED_TARGETS = 20
FINDINGS_PER_CRITERION = 5
COLUMNS = ("fail", "warn", "info", "not run", "suppressed")


class NotRun(NamedTuple):
    """Criteria that did not run for one and the same cause."""

    results: list[CriterionResult]
    cause: Finding | None


@dataclass
class Outline:
    tally: Tally = field(default_factory=Tally)
    cards: list[Scorecard] = field(default_factory=list)
    """Worst first, each with only the criteria that have something to say."""
    by_criterion: dict[str, Counter[str]] = field(default_factory=dict)
    """How many targets are in each of `COLUMNS`, worst first."""

    @classmethod
    def of(cls, report: Report) -> "Outline":
        outline = cls()
        for card in outline.tally.watch(report.scorecards):
            notable = tuple(result for result in card.criteria if result.findings or result.unscored)
            outline.cards.append(replace(card, criteria=notable))
            for result in notable:
                outline.by_criterion.setdefault(result.id, Counter()).update(_columns(result))
        outline.cards.sort(key=_urgency)
        ranked = sorted(outline.by_criterion.items(), key=lambda item: [-item[1][column] for column in COLUMNS])
        outline.by_criterion = dict(ranked)
        return outline

    @property
    def columns(self) -> list[str]:
        return [column for column in COLUMNS if any(counts[column] for counts in self.by_criterion.values())]


def needs_attention(card: Scorecard) -> bool:
    return card.overall.verdict != "ship" or any(
        result.unscored or any(finding.suppressed for finding in result.findings) for result in card.criteria
    )


def findings_of(card: Scorecard) -> list[tuple[CriterionResult, Finding]]:
    """Worst first, and suppressed ones last."""
    pairs = [(result, one) for result in card.criteria for one in result.findings if not is_explanation(one)]
    return sorted(pairs, key=lambda pair: (pair[1].suppressed is not None, -SEVERITY_RANK[pair[1].severity]))


def not_run(card: Scorecard) -> Iterable[NotRun]:
    groups: dict[object, NotRun] = {}
    for result in card.criteria:
        cause = next(filter(is_explanation, result.findings), None)
        if cause or result.unscored:
            groups.setdefault((result.reason, cause and cause.message), NotRun([], cause)).results.append(result)
    return groups.values()


def _columns(result: CriterionResult) -> list[str]:
    has_info = any(finding.suppressed is None for finding in result.findings)
    own = ["not run"] if result.unscored else [result.verdict] if result.verdict != "pass" else ["info"] * has_info
    return own + ["suppressed"] * any(finding.suppressed for finding in result.findings)


def _urgency(card: Scorecard) -> tuple[int, bool, int]:
    score = card.overall.score
    return VERDICTS.index(card.overall.verdict), not needs_attention(card), 100 if score is None else score
