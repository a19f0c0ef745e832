"""The report for a terminal: the verdict, the worst findings, what did not run, and a summary."""

from collections import Counter
from collections.abc import Iterator

from rubric_engine.model import VERDICTS, CriterionResult, Finding, Report, Scorecard
from rubric_engine.reporters._findings import excuse, place
from rubric_engine.reporters._outline import (
    DETAILED_TARGETS,
    FINDINGS_PER_CRITERION,
    Outline,
    findings_of,
    needs_attention,
    not_run,
)
from rubric_engine.support.wording import listed, plural, printable, shorten

SUFFIXES = (".txt",)

_STYLES = {
    **dict.fromkeys(("blocked", "fail"), "1;31"),
    **dict.fromkeys(("repair", "warn"), "1;33"),
    **dict.fromkeys(("needs-user-decision", "not run"), "1;35"),
    "ship": "1;32",
    "info": "36",
    "strong": "1",
    "faint": "2",
}
_EXCERPT_WIDTH = 110
_BRIEF_LINES = 60


def render(report: Report) -> Iterator[str]:
    yield from (f"{line}\n" for line in _Page(report).lines())


class _Page:
    def __init__(self, report: Report) -> None:
        self._color = report.color
        self._verbose = report.verbose
        self._outline = Outline.of(report)
        self._is_small = len(self._outline.cards) <= DETAILED_TARGETS

    def lines(self) -> Iterator[str]:
        cards, tally = self._outline.cards, self._outline.tally
        yield self._headline()
        if tally.narrowing:
            yield printable(tally.narrowing)
        wanting = [card for card in cards if self._verbose or len(cards) == 1 or needs_attention(card)]
        detailed = wanting if self._verbose else wanting[:DETAILED_TARGETS]
        for card in detailed:
            yield ""
            yield from self._target(card)
        if self._is_small and (shipped := cards[len(detailed) :]):
            yield ""
            yield from map(self._title, shipped)
        if rest := wanting[len(detailed) :]:
            yield from self._briefly(rest)
        if not self._is_small:
            yield from self._table()
        yield from self._closing()

    def _headline(self) -> str:
        summary, rubrics = self._outline.tally.summary, list(self._outline.tally.rubrics)
        counts = ", ".join(f"{count:,} {verdict}" for verdict in VERDICTS if (count := summary.count(verdict)))
        names = [one.name if one.source in ("", one.name) else f"{one.name} ({one.source})" for one in rubrics]
        against = listed(names[:5] + [f"{len(names) - 5} more"] * (len(names) > 5))
        checked = f"{plural(summary.targets, 'target')} against {against}"
        return f"{self._paint(summary.verdict.upper(), summary.verdict)}  {printable(checked)}: {counts}"

    def _title(self, card: Scorecard) -> str:
        verdict, score = card.overall.verdict, card.overall.score
        notes = [] if score is None else [f"score {score}"]
        notes += [card.rubric.source or card.rubric.name] * (len(self._outline.tally.rubrics) > 1)
        if usage := card.usage:
            cost = "" if usage.cost is None else f", cost {usage.cost:g}"
            notes.append(f"{usage.model}: {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out{cost}")
        parts = self._paint(verdict, verdict), self._paint(card.path, "strong"), self._paint(", ".join(notes), "faint")
        return "  ".join(parts).rstrip()

    def _target(self, card: Scorecard) -> Iterator[str]:
        yield self._title(card)
        seen: Counter[str] = Counter()
        pairs = findings_of(card)
        for result, finding in pairs:
            if finding.severity == "info" and not finding.suppressed and not self._shows_info:
                continue
            seen[result.id] += 1
            if self._verbose or seen[result.id] <= FINDINGS_PER_CRITERION:
                yield from self._finding(card, result, finding)
        for name, count in seen.items():
            if count > FINDINGS_PER_CRITERION and not self._verbose:
                yield self._paint(
                    f"  and {count - FINDINGS_PER_CRITERION:,} more of {name} (--verbose lists them)", "faint"
                )
        reported = {finding.message for _, finding in pairs}
        for results, cause in not_run(card):
            names = [result.id + " (required)" * result.needs_decision for result in results]
            which = listed(names) if self._verbose or len(names) <= 3 else plural(len(names), "criterion", "criteria")
            is_new = cause is not None and cause.message not in reported
            why = "" if cause is None else cause.message if is_new else "because of the finding above"
            label = "not run" if results[0].unscored else "not run in full"
            where = f" ({place(card, cause)})" if cause and cause.line and is_new else ""
            reason = self._paint(f"[{results[0].reason or results[0].id}]", "faint")
            yield f"  {self._paint(label, 'not run')}: {printable(f'{which}: {why}{where}')} {reason}"
            if cause and is_new and cause.fix_hint:
                yield f"      fix: {printable(cause.fix_hint)}"

    @property
    def _shows_info(self) -> bool:
        return self._verbose or len(self._outline.cards) == 1

    def _finding(self, card: Scorecard, result: CriterionResult, finding: Finding) -> Iterator[str]:
        yield self._line(card, result, finding)
        if finding.suppressed:
            yield self._paint(f"      {excuse(finding.suppressed)}", "faint")
            return
        for text in (finding.excerpt or "").strip("\n").split("\n")[-12:]:
            if text.strip() not in ("", "---"):
                yield self._paint(f"      {finding.line or ''} | {shorten(text, _EXCERPT_WIDTH)}", "faint")
        if finding.fix_hint:
            yield f"      fix: {printable(finding.fix_hint)}"

    def _line(self, card: Scorecard, result: CriterionResult, finding: Finding) -> str:
        severity = self._paint(*(("suppressed", "faint") if finding.suppressed else (finding.severity,) * 2))
        where = printable(place(card, finding))
        where = f"./{where}" if where.lstrip().startswith(("::", "##[")) else where  # CI would take it for a command.
        return f"  {where}: {severity}: {printable(finding.message)} {self._paint(f'[{result.id}]', 'faint')}"

    def _briefly(self, cards: list[Scorecard]) -> Iterator[str]:
        """One line for each of the next blocked targets."""
        blocked = [
            (card, pairs[0]) for card in cards if card.overall.verdict == "blocked" and (pairs := findings_of(card))
        ]
        if blocked := blocked[:_BRIEF_LINES]:
            yield from ("", self._paint("Also blocked", "strong"))
            yield from (self._line(card, *worst) for card, worst in blocked)
        if more := len(cards) - len(blocked):
            yield ""
            yield f"{plural(more, 'more target has', 'more targets have')} findings: check a folder, or add --verbose."

    def _table(self) -> Iterator[str]:
        rows, columns = self._outline.by_criterion, self._outline.columns
        if not rows:
            return
        title = "Targets by criterion"
        width = max(len(printable(name)) + 2 for name in (title, *rows))
        yield from ("", self._paint(title.ljust(width) + "".join(f"{column:>11}" for column in columns), "strong"))
        for name, counts in rows.items():
            cells = "".join(f"{counts[column]:>11,}" if counts[column] else f"{'-':>11}" for column in columns)
            yield f"  {printable(name)}".ljust(width) + cells

    def _closing(self) -> Iterator[str]:
        tally = self._outline.tally
        notes = [f"{plural(tally.unscored, 'check')} did not run."] if tally.unscored else []
        if tally.suppressed:
            notes.append(f"{plural(tally.suppressed, 'finding is', 'findings are')} suppressed.")
        if tally.findings["info"] and not self._shows_info:
            notes.append(f"{plural(tally.findings['info'], 'info finding')} not shown (--verbose).")
        if notes or not self._is_small:
            yield ""
        if notes:
            yield " ".join(notes)
        if not self._is_small:
            yield self._headline()

    def _paint(self, text: str, style: str) -> str:
        text = printable(text)
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self._color and text else text
