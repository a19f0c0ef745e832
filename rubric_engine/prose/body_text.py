"""A body of Markdown as text, with its lines."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate


class BodyText:
    """A body that starts on `first_line` of `file`."""

    def __init__(self, text: str, file: str, first_line: int) -> None:
        self.text, self.file, self.first_line = text, file, first_line

    def line_at(self, offset: int) -> int:
        """The line of the file that an offset in the body is on."""
        return self.first_line + bisect_right(self._line_starts, offset) - 1

    def offset_of(self, line: int) -> int:
        """The offset in the body at which a line of the file starts."""
        index = line - self.first_line
        return self._line_starts[index] if index < len(self._line_starts) else len(self.text)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate([len(line) + 1 for line in self.text.split("\n")[:-1]])]
