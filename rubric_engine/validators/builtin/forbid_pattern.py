"""The `forbid-pattern` validator."""

from collections.abc import Iterator

from rubric_engine.facts import Facts
from rubric_engine.model import Problem
from rubric_engine.support.wording import shorten
from rubric_engine.validators import Options, validator
from rubric_engine.validators.searching import PATTERN_OPTIONS, pattern_of, texts


@validator("forbid-pattern", options=PATTERN_OPTIONS, required=["pattern"])
def forbid_pattern(facts: Facts, options: Options) -> Iterator[Problem]:
    """No file may match the pattern. Each line that does is a finding.

    Binary files and links to nothing are passed over. The message never repeats what matched, which may be a secret.
    """
    pattern = pattern_of(options)
    message = f"this matches the forbidden pattern `{shorten(pattern.source, 60)}`"
    for path, text in texts(facts, options):
        line, counted, reported = 1, 0, 0
        for match in list(pattern.finditer(text)):
            line, counted = line + text.count("\n", counted, match.start()), match.start()
            if line != reported:
                reported = line
                content = facts.line_text(path, line) or match[0]
                yield Problem(message, fix="Remove it, or reword it.", file=path, line=line, key=content)
