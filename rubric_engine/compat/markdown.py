"""The older evaluator's Markdown report, from its JSON one."""

import re
from collections.abc import Iterator

from rubric_engine.model.serial import Json
from rubric_engine.support.wording import printable

# An underscore inside a word is never emphasis, and scripts search for ids and paths that hold one.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")
_SUMMARY = {
    "evaluated": "Evaluated",
    "passed": "Passed",
    "warned": "Warned",
    "failed": "Failed",
    "hard_failures": "Hard failures",
    "warnings": "Warnings",
}


def render(report: Json) -> str:
    return "\n".join(_lines(report)) + "\n"


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def _lines(report: Json) -> Iterator[str]:
    yield from ("# Skill Evaluation Report", "", f"Generated: {report['generated_at']}", "", "## Summary", "")
    yield from (f"- {label}: {report['summary'][key]}" for key, label in _SUMMARY.items())
    if warnings := report["scope"].get("discovery_warnings"):
        yield from ("", "Discovery warnings:", "", *(f"- Warning: {_text(warning)}" for warning in warnings))
    yield from ("", "## Results", "", "| Skill | Status | Failures | Warnings | Path |", "|---|---|--:|--:|---|")
    for skill in report["skills"]:
        counts = f"{len(skill['failures'])} | {len(skill['warnings'])}"
        yield f"| {_text(skill['name'])} | {skill['status']} | {counts} | {_text(skill['skill_path'])} |"
    for skill in report["skills"]:
        yield from _section(skill)


def _section(skill: Json) -> Iterator[str]:
    yield from ("", f"## {_text(skill['name'])}", "", f"- Status: {skill['status']}")
    yield from (f"- Path: {_text(skill['skill_path'])}", f"- Recommendation: {skill['recommendation']}")
    for key in ("failures", "warnings"):
        if skill[key]:
            yield from ("", f"### {key.capitalize()}", "")
        for issue in skill[key]:
            yield f"- `{issue['check']}`: {_text(issue['message'])}"
            for part in ("evidence", "recommendation"):
                if issue[part]:
                    yield f"  - {part.capitalize()}: {_text(issue[part])}"
