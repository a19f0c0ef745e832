"""Parses a run of Markdown into its elements, with pyromark's CommonMark parser."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import Any

import pyromark

from rubric_engine.prose.body_text import BodyText
from rubric_engine.prose.markdown import (
    Block,
    BlockKind,
    CodeBlock,
    Fragment,
    Heading,
    Link,
    Part,
    Row,
    Table,
    open_headings,
)
from rubric_engine.support import limits
from rubric_engine.support.errors import LimitError

_PARSER = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES)
_EMPHASIS_TAGS = ("Emphasis", "Strong")
_LINK_TAGS = ("Link", "Image")
_BLOCK_KINDS: dict[str, BlockKind] = {
    "Heading": "heading",
    "CodeBlock": "code",
    "HtmlBlock": "html",
    "TableHead": "row",
    "TableRow": "row",
}
_TAGS_WITH_TEXT = ("Heading", "CodeBlock", "Link", "Image", "TableCell")


def read_part(body: BodyText, start: int, end: int, outer: tuple[Heading, ...] = ()) -> Part:
    """Parse the text between two offsets, which is under the `outer` headings. It may raise `LimitError`."""
    reader = _Reader(body, outer)
    reader.read(start, end)
    return reader.part


class _Reader:
    """Fills a part from the parser's events."""

    def __init__(self, body: BodyText, outer: tuple[Heading, ...]) -> None:
        self._body = body
        self.part = Part()
        self._events = 0
        self._block: Block | None = None
        self._headings = outer
        self._lead_in: Block | None = None
        self._opens_item = False
        self._lists: list[tuple[Block | None, bool]] = []  # The lead-in of each open list, and if it is numbered.
        self._texts: list[tuple[Heading | CodeBlock | Link | None, list[str]]] = []  # Open elements, and their text.
        self._header: Block | None = None
        self._cells: list[str] = []
        self._cells_end = 0

    def read(self, first: int, last: int, *, inline_only: bool = False) -> None:
        """Read the text between two offsets. The parser counts UTF-8 bytes, and a part counts characters."""
        text = self._body.text[first:last]
        extra_bytes = [] if text.isascii() else [match.start() for match in re.finditer(b"[\x80-\xbf]", text.encode())]
        events: Iterable[tuple[Any, Any]] = _PARSER.events_with_range(text)
        for event, span in events:
            self._events += 1
            if self._events > limits.MARKDOWN_EVENTS:
                message = f"{self._body.file} has over {limits.MARKDOWN_EVENTS:,} pieces of Markdown"
                raise LimitError(message, "Split it into smaller files.")
            end = first + span["end"] - bisect_left(extra_bytes, span["end"])
            if "Text" in event and self._block:  # Most events: plain words inside a block.
                self._add_words(self._block, event["Text"], end)
                continue
            start = first + span["start"] - bisect_left(extra_bytes, span["start"])
            if "Start" in event:
                self._on_start(event["Start"], start, end, inline_only)
            elif "End" in event:
                self._on_end(event["End"], start, end, inline_only)
            else:
                self._add_text(*_name_and_value(event), start, end)

    def _on_start(self, tag: Any, start: int, end: int, inline_only: bool) -> None:
        name, details = _name_and_value(tag)
        if name in _EMPHASIS_TAGS:
            self._extend_block(start, end)
        elif name in _LINK_TAGS:
            self._extend_block(start, end)
            self._open(name, details, start, end)
        elif not inline_only:
            self._open(name, details, start, end)

    def _on_end(self, tag: Any, start: int, end: int, inline_only: bool) -> None:
        if tag in _LINK_TAGS or not (inline_only or tag in _EMPHASIS_TAGS):
            self._close(_name_and_value(tag)[0], start, end)

    def _add_words(self, block: Block, words: str | None, end: int) -> None:
        if end > block.end:
            block.end = end
        for _, pieces in self._texts[-3:]:  # A heading, a link and its image: only nested images go deeper.
            pieces.append(words or " ")

    def _add_text(self, kind: str, text: Any, start: int, end: int) -> None:
        if kind == "Rule":
            self._block = self._lead_in = None
            return
        block = self._extend_block(start, end)
        if kind in ("Html", "InlineHtml"):
            self.part.html.append(Fragment(self._body.line_at(start), text, start, end))
            return
        if kind == "Code":
            self.part.code_spans.append(Fragment(self._body.line_at(start), text, start, end))
        if kind != "FootnoteReference":
            self._add_words(block, text, end)

    def _extend_block(self, start: int, end: int) -> Block:
        """Take inline content into the open block. The parser reports no paragraph in a tight list, so start one."""
        block = self._block or self._start_block("paragraph", start, end)
        if end > block.end:
            block.end = end
        return block

    def _start_block(self, kind: BlockKind, start: int, end: int) -> Block:
        list_lead_in, is_numbered = self._lists[-1] if self._lists else (None, False)
        block = Block(kind, len(self.part.blocks), start, end, self._headings, is_numbered=is_numbered)
        if self._opens_item:
            block.lead_in, block.opens_item = list_lead_in, kind == "paragraph"
        elif kind not in ("paragraph", "heading"):
            block.lead_in = self._lead_in
        if kind != "row":
            self._lead_in = block if kind == "paragraph" else None
        self._block, self._opens_item = block, False
        self.part.blocks.append(block)
        return block

    def _open(self, tag: str, details: Any, start: int, end: int) -> None:
        if tag in _BLOCK_KINDS:
            block = self._start_block(_BLOCK_KINDS[tag], start, end)
            if block.kind == "row":
                block.header = self._header = block if tag == "TableHead" else self._header
        elif tag == "List":
            is_numbered = details is not None or any(numbered for _, numbered in self._lists[-1:])
            self._lists.append((self._lead_in, is_numbered))
        elif tag == "Item":
            self._block, self._opens_item = None, True
        elif tag == "Table":
            self.part.tables.append(Table(self._body.file, self._body.line_at(start)))
        elif tag in ("Paragraph", "BlockQuote"):
            self._block = None
        if tag in _TAGS_WITH_TEXT:
            self._texts.append((self._element(tag, details, start, end), []))

    def _element(self, tag: str, details: Any, start: int, end: int) -> Heading | CodeBlock | Link | None:
        """Add the element that a tag opens to the part. A table cell is no element."""
        if tag == "TableCell":
            return None
        part, file, line = self.part, self._body.file, self._body.line_at(start)
        if tag == "Heading":
            level = int(details["level"].removeprefix("H"))
            heading = Heading(file, line, level, last_line=self._body.line_at(end - 1))
            self._headings = open_headings(self._headings, heading)
            part.blocks[-1].headings = self._headings
            part.headings.append(heading)
            return heading
        if tag == "CodeBlock":
            is_fenced = details != "Indented"
            info = details["Fenced"].split() if is_fenced else []
            code = CodeBlock(file, line, info[0] if info else "", line + 1 if is_fenced else line)
            part.blocks[-1].code = code
            part.code_blocks.append(code)
            return code
        scheme = "mailto:" if details["link_type"] == "Email" else ""
        link = Link(file, line, scheme + details["dest_url"], tag == "Image", start=start, end=end)
        part.links.append(link)
        return link

    def _close(self, tag: str, start: int, end: int) -> None:
        if tag in _TAGS_WITH_TEXT:
            element, pieces = self._texts.pop()
            self._set_text(element, "".join(pieces), end)
        elif tag in ("TableHead", "TableRow"):
            self._close_row(tag, start, end)
        elif tag in ("List", "Table"):
            self._lead_in, self._opens_item = None, False
        if tag == "List":
            self._lists.pop()
        if tag not in _LINK_TAGS and tag != "TableCell":
            self._block = None

    def _set_text(self, element: Heading | CodeBlock | Link | None, text: str, end: int) -> None:
        if element is None:
            self._cells.append(text.strip())
            self._cells_end = end
            return
        element.text = text
        if isinstance(element, CodeBlock) and element.is_fenced:
            code_lines = len(text.removesuffix("\n").split("\n")) if text else 0
            after_code = self._body.offset_of(element.text_line + code_lines)
            element.closed = bool(self._body.text[after_code:end].strip(" \t\n>"))

    def _close_row(self, tag: str, start: int, end: int) -> None:
        table, cells, self._cells = self.part.tables[-1], self._cells, []
        if tag == "TableHead":
            table.headers = cells
            return
        row = Row()
        row.file, row.line = table.file, self._body.line_at(start)
        for header, cell in zip(table.headers, cells, strict=False):
            row.setdefault(header, cell)
        table.rows.append(row)
        # The parser drops the cells that have no header, but an agent still reads their links and code.
        if self._body.text[self._cells_end : end].strip(" \t\n|"):
            self.read(self._cells_end, end, inline_only=True)


def _name_and_value(event: Any) -> tuple[str, Any]:
    """Unpack an event or a tag, which pyromark gives as a name, or as a mapping from one name to a value."""
    if isinstance(event, str):
        return event, None
    [(name, value)] = event.items()
    return name, value
