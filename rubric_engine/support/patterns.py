"""Users' regular expressions: Python's syntax, with a bound on compiling and on matching."""

import re
import time
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from rubric_engine.support import limits
from rubric_engine.support.errors import InputError, LimitError
from rubric_engine.support.wording import shorten

if TYPE_CHECKING:
    import regex

# `regex` reads `x{e}` as fuzzy matching, where Python reads literal braces.
_FUZZY_BRACE = re.compile(r"(\\N\{[^}]*\}|\\.)|\{(?!\d*,?\d*\})", re.DOTALL)


class Pattern:
    """A pattern whose every search ends in time. `^` and `$` match at each line."""

    def __init__(self, source: str, flags: int) -> None:
        import regex

        self.source = source
        self._compiled = regex.compile(_FUZZY_BRACE.sub(lambda match: match[1] or r"\{", source), flags | regex.V0)

    def search(self, text: str) -> "regex.Match[str] | None":
        try:
            return self._compiled.search(text, timeout=limits.PATTERN_SECONDS)
        except (TimeoutError, MemoryError):
            raise self._too_slow() from None

    def finditer(self, text: str) -> "Iterator[regex.Match[str]]":
        deadline = time.thread_time() + limits.PATTERN_SECONDS
        try:
            for number, match in enumerate(self._compiled.finditer(text, timeout=limits.PATTERN_SECONDS), 1):
                if number % 1000 == 0 and time.thread_time() > deadline:
                    raise TimeoutError
                yield match
        except (TimeoutError, MemoryError):
            raise self._too_slow() from None

    def _too_slow(self) -> LimitError:
        return LimitError(
            f"the pattern `{shorten(self.source)}` took over {limits.PATTERN_SECONDS:g} s",
            "Simplify the pattern: avoid a repeat inside a repeat, and start it with fixed text.",
        )


@lru_cache(maxsize=4096)
def compile_pattern(source: str, flags: int = re.MULTILINE) -> Pattern:
    """Compile a user's pattern, or raise `InputError`."""
    import regex

    try:
        with warnings.catch_warnings(action="ignore"):
            if len(source) > limits.PATTERN_SIZE or _size(re._parser.parse(source, flags)) > limits.PATTERN_SIZE:  # type: ignore[attr-defined]
                raise OverflowError
            return Pattern(source, flags)
    except (re.error, regex.error, ValueError) as error:
        hint = "Use Python's syntax, and put a backslash before a literal `(`, `[`, `*`, `+` or `?`."
        raise InputError(f"`{shorten(source)}` is not a valid regular expression: {error}", hint) from None
    except (OverflowError, RecursionError):
        raise LimitError(f"the pattern `{shorten(source)}` is too large", "Use smaller repeat counts.") from None


def _size(tree: Any) -> int:
    """Roughly how large a parsed pattern gets once `regex` has unrolled its counted repeats."""
    if not isinstance(tree, list | tuple) and not hasattr(tree, "data"):
        return 0
    if isinstance(tree, tuple) and len(tree) == 2 and str(tree[0]).endswith("_REPEAT"):
        least, _, body = tree[1]
        return max(int(least), 1) * _size(body) + 1
    return 1 + sum(map(_size, getattr(tree, "data", tree)))
