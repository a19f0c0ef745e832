"""A short cut for the commonest frontmatter: nothing but `key: value` lines, at most one level deep.

It takes a fifth of the parser's time. It never reports a fault: whatever is in any doubt is left to the parser.
"""

import re
from typing import Any

from rubric_engine.support.bounded_yaml import typed
from rubric_engine.support.parsed import DataPath, Parsed, Span

_LONGEST = 8192  # Far below every limit of the parser.
_ENTRY = re.compile(r'(  )?([A-Za-z][A-Za-z0-9_-]{0,99}):(?: (\w.*)| "([^"\\]*)")?')


def read_flat(text: str, first_line: int) -> Parsed | None:
    """Just what `parse_yaml` would give, or else None."""
    if len(text) > _LONGEST or not text.endswith("\n"):
        return None
    values: dict[str, Any] = {}
    spans: dict[DataPath, Span] = {(): Span(first_line, 1, first_line, 1)}
    parent = None
    for number, line in enumerate(text[:-1].split("\n"), first_line):
        entry = _ENTRY.fullmatch(line)
        if entry is None or not line.isprintable():
            return None
        indent, key, plain, quoted = entry.groups()
        if plain and (": " in plain or " #" in plain or plain.endswith((":", " "))):
            return None
        is_scalar = plain is not None or quoted is not None
        if indent and not (parent and is_scalar):
            return None
        mapping, path, column = (values[parent], (parent, key), 3) if indent and parent else (values, (key,), 1)
        if key in mapping:
            return None
        if is_scalar:
            mapping[key] = typed(plain) if plain else quoted
            spans[path] = Span(number, column, number, column + len(key) + 2, plain, (number, len(line) + 1))
        else:
            mapping[key], spans[path] = {}, Span(number, 1, number + 1, 3)
        if not indent:
            parent = None if is_scalar else key
    return None if {} in values.values() else Parsed(values, spans)  # A key with nothing under it is null.
