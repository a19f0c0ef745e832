"""The outline of a Markdown body. Only the parts that a check asks about are parsed, each once."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise, takewhile
from operator import attrgetter
from typing import TypeVar

import regex

from rubric_engine.prose.body_text import BodyText
from rubric_engine.prose.markdown import Block, CodeBlock, Fragment, Heading, Link, Part, Table, open_headings
from rubric_engine.prose.reader import read_part
from rubric_engine.prose.scan import heading_starts, may_have_link, outside_fences
from rubric_engine.support import limits
from rubric_engine.support.errors import LimitError

_LEADING_TAG = re.compile(r"^([ \t>]*)<(?!code>)", re.MULTILINE)
_NOT_IN_ANCHOR = regex.compile(r"[^\p{L}\p{N}\p{M} _-]+")
_HEADING_WITHOUT_MARKUP = re.compile(r"(#++) (?!\s)([^\n\0\\*_`\[<&#]++)(?<!\s)$", re.MULTILINE)
_EVENTS_PER_CHARACTER = 4  # At most, apart from the cells that the parser adds to short rows of a table.
_START = attrgetter("start")
Piece = TypeVar("Piece", Block, Fragment)


class Outline(BodyText):
    """What is in a body. Each list is in document order. Parsing a body that is too large raises `LimitError`.

    A plainly written body has a part for each heading, and one for what comes before. Any other body is one part.
    """

    def __init__(self, text: str, file: str, first_line: int) -> None:
        super().__init__(text, file, first_line)
        self._parts: dict[int, Part | LimitError] = {}

    @property
    def has_plain_fences(self) -> bool:
        """Whether a scan shows that each code fence is closed, and holds no other."""
        return self._outside_fences is not None

    @property
    def is_split(self) -> bool:
        """Whether it is parsed a heading at a time. Then it has plain fences, and no block of HTML."""
        return len(self._starts) > 1

    @cached_property
    def _outside_fences(self) -> list[tuple[int, int]] | None:
        return outside_fences(self.text)

    @cached_property
    def _starts(self) -> list[int]:
        """The offset of each part."""
        outside = self._outside_fences if _is_surely_within_limit(self.text) else None
        return [0, *heading_starts(self.text, outside)] if outside else [0]

    def parts(self, is_wanted: Callable[[str], object] = bool) -> Iterator[Part]:
        """Yield the parts whose source passes a test. The others are not parsed."""
        for index, (start, end) in enumerate(pairwise([*self._starts, len(self.text)])):
            if is_wanted(self.text[start:end]):
                yield self._part(index)

    def _part(self, index: int) -> Part:
        if index not in self._parts:
            start, end = [*self._starts[index : index + 2], len(self.text)][:2]
            try:
                self._parts[index] = read_part(self, start, end, self._under[index] if index else ())
            except LimitError as error:
                self._parts[index] = error.with_traceback(None)
        if isinstance(part := self._parts[index], LimitError):
            raise LimitError(part.message, part.hint)
        return part

    def _part_at(self, offset: int) -> Part:
        return self._part(max(0, bisect_right(self._starts, offset) - 1))

    @cached_property
    def _under(self) -> list[tuple[Heading, ...]]:
        """For each part, the headings that are open where it starts, nearest first."""
        under: list[tuple[Heading, ...]] = [()]
        for heading in self._opening_headings:
            under.append(open_headings(under[-1], heading))
        return under

    @cached_property
    def _opening_headings(self) -> list[Heading]:
        return list(map(self._heading_at, self._starts[1:]))

    def _heading_at(self, start: int) -> Heading:
        line = self.line_at(start)
        if plain := _HEADING_WITHOUT_MARKUP.match(self.text, start):
            return Heading(self.file, line, len(plain[1]), plain[2], last_line=line)
        return read_part(self, start, self.offset_of(line + 1)).headings[0]

    @cached_property
    def headings(self) -> list[Heading]:
        headings = self._opening_headings or self._part(0).headings
        repeats: Counter[str] = Counter()
        for heading in headings:
            heading.anchor = plain = anchor_of(heading.text)
            while heading.anchor in repeats:
                repeats[plain] += 1
                heading.anchor = f"{plain}-{repeats[plain]}"
            repeats[heading.anchor] = 0
        return headings

    @cached_property
    def blocks(self) -> list[Block]:
        return [block for part in self.parts() for block in part.blocks]

    @cached_property
    def links(self) -> list[Link]:
        return [link for part in self.parts(may_have_link) for link in part.links]

    @cached_property
    def code_blocks(self) -> list[CodeBlock]:
        return [block for part in self.parts() for block in part.code_blocks]

    @cached_property
    def tables(self) -> list[Table]:
        return [table for part in self.parts(lambda text: "|" in text) for table in part.tables]

    def html(self, is_wanted: Callable[[str], object]) -> list[Fragment]:
        """The pieces of raw HTML in the parts whose source passes a test."""
        return [piece for part in self.parts(lambda text: "<" in text and is_wanted(text)) for piece in part.html]

    def block_at(self, offset: int) -> Block | None:
        """The block that holds an offset. A list marker, a rule and a link definition are in none."""
        return _holding(offset, self._part_at(offset).blocks)

    def span_at(self, offset: int) -> Fragment | None:
        """The code span that holds an offset."""
        return _holding(offset, self._part_at(offset).code_spans)

    def block_before(self, block: Block) -> Block | None:
        """The block before this one in its section, which may be the heading."""
        is_first = block.kind == "heading" or block.index == 0
        return None if is_first else self._part_at(block.start).blocks[block.index - 1]

    def blocks_after(self, block: Block, most: int = 1) -> list[Block]:
        """The blocks that follow this one, up to the next heading."""
        following = self._part_at(block.start).blocks[block.index + 1 : block.index + 1 + most]
        return list(takewhile(lambda each: each.kind != "heading", following))

    def spans_between(self, start: int, end: int) -> list[Fragment]:
        """The code spans that begin between two offsets of one block."""
        spans = self._part_at(start).code_spans
        return spans[bisect_left(spans, start, key=_START) : bisect_left(spans, end, key=_START)]

    @property
    def without_html_blocks(self) -> "Outline":
        """The outline as an agent reads the text, with the same offsets.

        CommonMark finds no links or code between tags such as `<steps>`, so each tag that starts a line is disarmed.
        """
        return self._disarmed or self

    @cached_property
    def _disarmed(self) -> "Outline | None":
        if self.is_split or "<" not in self.text:
            return None
        pieces, position = [], 0
        for block in self.blocks:
            if block.kind == "html":
                pieces += [
                    self.text[position : block.start],
                    _LEADING_TAG.sub(r"\1‹", self.text[block.start : block.end]),
                ]
                position = block.end
        return Outline("".join(pieces) + self.text[position:], self.file, self.first_line) if pieces else None

    @cached_property
    def prose(self) -> str:
        """The text without code blocks and code spans. Every line break is kept."""
        code = [(block.start, block.end) for block in self.blocks if block.code]
        code += [(span.start, span.end) for part in self.parts() for span in part.code_spans]
        pieces, position = [], 0
        for start, end in sorted(code):
            pieces += [self.text[position:start], "\n" * self.text.count("\n", start, end)]
            position = end
        return "".join(pieces) + self.text[position:]


def _is_surely_within_limit(text: str) -> bool:
    """Whether a body cannot give too many events. One that might is parsed whole, so that they are all counted."""
    cells = text.count("|") * text.count("\n")
    return _EVENTS_PER_CHARACTER * len(text) + 2 * cells <= limits.MARKDOWN_EVENTS


def _holding(offset: int, pieces: list[Piece]) -> Piece | None:
    index = bisect_right(pieces, offset, key=_START) - 1
    return pieces[index] if index >= 0 and offset < pieces[index].end else None


def anchor_of(title: str) -> str:
    """GitHub's anchor for a heading: lower case, with hyphens for spaces, and no punctuation or symbols."""
    return _NOT_IN_ANCHOR.sub("", title.lower()).replace(" ", "-")
