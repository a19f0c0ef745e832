"""The structure of Markdown, from pyromark's CommonMark parser."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyromark

from rubric_engine.model.vocabulary import Record

_PARSER = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES)


@dataclass(slots=True)
class _Element(Record):
    file: str
    line: int

    def place(self, field: str | None = None) -> tuple[str, int | None]:
        return self.file, self.line


@dataclass(slots=True)
class Heading(_Element):
    SHAPE = "heading"
    level: int
    text: str = ""


@dataclass(slots=True)
class Link(_Element):
    """An inline link, a reference link, an autolink or an image."""

    SHAPE = "link"
    url: str
    is_image: bool
    text: str = ""


@dataclass(slots=True)
class CodeBlock(_Element):
    """`line` is that of the opening fence, and `text_line` that of the first line of code."""

    SHAPE = "code_block"
    language: str
    text_line: int
    text: str = ""

    def place(self, field: str | None = None) -> tuple[str, int | None]:
        return self.file, self.text_line if field == "text" else self.line


class Fragment(NamedTuple):
    """A span of inline code, or a piece of raw HTML."""

    line: int
    text: str


@dataclass
class Structure:
    """Each list is in document order."""

    headings: list[Heading] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    code_blocks: list[CodeBlock] = field(default_factory=list)
    code_spans: list[Fragment] = field(default_factory=list)
    html: list[Fragment] = field(default_factory=list)


class _Lines:
    """Line numbers for UTF-8 byte offsets that only move forward."""

    def __init__(self, text: str, first_line: int) -> None:
        self._data = text.encode()
        self._offset = 0
        self._line = first_line

    def at(self, offset: int) -> int:
        if offset > self._offset:
            self._line += self._data.count(b"\n", self._offset, offset)
            self._offset = offset
        return self._line


def parse_structure(text: str, file: str, first_line: int) -> Structure:
    """The structure of a body that starts on `first_line` of `file`."""
    found, line_at = Structure(), _Lines(text, first_line).at
    unclosed: list[tuple[Heading | Link | CodeBlock, list[str]]] = []
    events: Iterable[tuple[Any, Any]] = _PARSER.events_with_range(text)
    for event, span in events:
        if type(event) is str:
            words = " "
        elif "Text" in event:
            words = event["Text"]
        elif "End" in event:
            if unclosed:  # The emphasis inside a heading or a link ends too.
                tag = event["End"]
                if tag in ("Link", "Image", "CodeBlock") or (type(tag) is dict and "Heading" in tag):
                    element, pieces = unclosed.pop()
                    element.text = "".join(pieces)
            continue
        elif "Start" in event:
            tag = event["Start"]
            if type(tag) is dict and (opened := _open(tag, found, file, line_at(span["start"]))):
                unclosed.append((opened, []))
            continue
        elif "Code" in event:
            words = event["Code"]
            found.code_spans.append(Fragment(line_at(span["start"]), words))
        else:
            if markup := event.get("Html") or event.get("InlineHtml"):
                found.html.append(Fragment(line_at(span["start"]), markup))
            continue
        if unclosed:
            for _, pieces in unclosed[-3:]:  # A heading, a link and its image: only nested images go deeper.
                pieces.append(words)
    return found


def _open(tag: dict[str, Any], found: Structure, file: str, line: int) -> Heading | Link | CodeBlock | None:
    if "Heading" in tag:
        found.headings.append(Heading(file, line, int(tag["Heading"]["level"][1])))
        return found.headings[-1]
    if "CodeBlock" in tag:
        fenced = tag["CodeBlock"] != "Indented"
        info = tag["CodeBlock"]["Fenced"].split() if fenced else []
        found.code_blocks.append(CodeBlock(file, line, info[0] if info else "", line + fenced))
        return found.code_blocks[-1]
    if link := tag.get("Link") or tag.get("Image"):
        scheme = "mailto:" if link["link_type"] == "Email" else ""
        found.links.append(Link(file, line, scheme + link["dest_url"], "Image" in tag))
        return found.links[-1]
    return None
