"""The report for a pull request or a job summary."""

import re
from collections.abc import Iterator, Sequence

from rubric_engine.model import Report, Scorecard
from rubric_engine.reporters._findings import excuse, place
from rubric_engine.reporters._outline import Outline, findings_of, needs_attention, not_run
from rubric_engine.support.wording import listed, plural, printable

SUFFIXES = (".md", ".markdown")

# Markup, and what a forge would turn into a link, a mention, an emoji or mathematics.
_ACTIVE = re.compile(r"[\\`*_\[\]<>|&~#!$@]|:(?=\S)|(?<=www)\.")
_DETAILED_TARGETS = 100


def render(report: Report) -> Iterator[str]:
    outline = Outline.of(report)
    yield f"# Verdict: {outline.tally.summary.verdict}\n\n{_text(' '.join(outline.tally.sentences()))}\n"
    if len(outline.cards) > 1 and outline.by_criterion:
        columns = outline.columns
        rows = [
            [_text(name), *(f"{counts[one]:,}" for one in columns)] for name, counts in outline.by_criterion.items()
        ]
        yield _table("Targets by criterion", ["Criterion", *(column.capitalize() for column in columns)], rows)
    shown = outline.cards if report.verbose else outline.cards[:_DETAILED_TARGETS]
    rows = [
        [_text(card.path), card.overall.verdict, _score(card.overall.score), _text(card.rubric.name)] for card in shown
    ]
    yield _table("Targets", ["Target", "Verdict", "Score", "Rubric"], rows)
    if more := len(outline.cards) - len(shown):
        yield f"\nThese are the worst. {plural(more, 'more target is', 'more targets are')} listed with `--verbose`.\n"
    if len(shown) == 1 and shown[0].criteria:
        yield from _criteria(shown[0])
    for card in shown:
        if card.criteria and (report.verbose or len(outline.cards) == 1 or needs_attention(card)):
            yield from _target(card)


def _criteria(card: Scorecard) -> Iterator[str]:
    rows = [
        [_text(one.id), one.verdict, _score(one.score), one.check, _text(one.category), str(len(one.findings))]
        for one in card.criteria
    ]
    yield _table("Criteria", ["Criterion", "Verdict", "Score", "Check", "Category", "Findings"], rows)
    if card.video:
        yield f"\nVideo: {_code(card.video)}\n"


def _target(card: Scorecard) -> Iterator[str]:
    yield f"\n## {_text(card.path)}: {card.overall.verdict}\n\n"
    for result, finding in findings_of(card):
        severity = "suppressed" if finding.suppressed else finding.severity
        yield f"- **{severity}** {_code(place(card, finding))} {_text(finding.message)} ({_code(result.id)})\n"
        if finding.suppressed:
            yield f"  - {_text(excuse(finding.suppressed))}\n"
            continue
        if finding.excerpt and finding.excerpt != "---":
            yield f"  - {_code(finding.excerpt)}\n"
        if finding.fix_hint:
            yield f"  - Fix: {_text(finding.fix_hint)}\n"
    for results, cause in not_run(card):
        names = listed(_code(result.id) + " (required)" * result.needs_decision for result in results)
        yield f"- **not run** {names}: {_text(cause.message if cause else results[0].reason or '')}\n"
        if cause and cause.fix_hint:
            yield f"  - Fix: {_text(cause.fix_hint)}\n"


def _table(title: str, headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    from tabulate import tabulate

    return f"\n## {title}\n\n{tabulate(rows, headers, tablefmt='github', disable_numparse=True)}\n"


def _score(score: int | None) -> str:
    return "-" if score is None else str(score)


def _text(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", printable(text))


def _code(text: str) -> str:
    text = printable(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"
