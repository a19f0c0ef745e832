"""`message` and `fix`: text in which `{expression}` inserts a value."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from rubric_engine.expressions.evaluator import Evaluator
from rubric_engine.expressions.explain import words
from rubric_engine.expressions.operations import Operations
from rubric_engine.expressions.syntax import Expression, ExpressionError, compile_expression
from rubric_engine.model import Subject, Unscored
from rubric_engine.support.errors import InputError
from rubric_engine.support.wording import shorten

_PART = re.compile(r"""\{\{|\}\}|\{((?:[^{}"']|"[^"]*+"|'[^']*+')*+)\}|\{""")
_BRACES = "For a literal brace, write `{{` or `}}`."
_VALUE_WIDTH = 300


class Template(NamedTuple):
    """What is inserted is never read as a template again, so a target's text stays text."""

    parts: tuple[str | Expression, ...]
    constants: Mapping[str, Any]

    @classmethod
    def compile(cls, source: str, constants: Mapping[str, Any], names: Mapping[str, str]) -> "Template":
        """`constants` holds `vars` and `threshold`. It raises `ExpressionError`."""
        parts: list[str | Expression] = []
        problems = []
        end = 0
        for match in _PART.finditer(source):
            parts.append(source[end : match.start()])
            end = match.end()
            if match[0] == "{":
                problems.append(InputError("this `{` is never closed", _BRACES, *_position(source, end)))
                break
            if match[1] is None:
                parts.append(match[0][0])
                continue
            try:
                parts.append(compile_expression(match[1], constants["vars"], names))
            except ExpressionError as error:
                for problem in error.problems:
                    position = _position(source, match.start(1) + (problem.column or 1))
                    problems.append(InputError(problem.message, f"{problem.hint or ''} {_BRACES}".strip(), *position))
        if problems:
            raise ExpressionError(problems)
        return cls((*parts, source[end:]), constants)

    def render(self, subject: Subject, **names: Any) -> str:
        return self.fill(subject, names, None)

    def fill(self, subject: Subject, names: Mapping[str, Any], budget: Operations | None) -> str:
        """A value that cannot be had is shown as `?`: the finding stands either way."""
        evaluator = Evaluator(subject, {**self.constants, **names}, budget)
        return "".join(part if isinstance(part, str) else _insert(part, evaluator) for part in self.parts).strip()


def _insert(expression: Expression, evaluator: Evaluator) -> str:
    try:
        return shorten(words(evaluator.run(expression)), _VALUE_WIDTH)
    except (InputError, Unscored):
        return "?"


def _position(source: str, count: int) -> tuple[int, int]:
    """The line and column of the last of the first `count` characters."""
    return source.count("\n", 0, count - 1) + 1, count - source.rfind("\n", 0, count - 1) - 1
