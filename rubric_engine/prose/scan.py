"""Quick scans that can show, without parsing a Markdown text, that it has no fault of some kind.

Each reads only the plainest syntax, and says when it cannot be sure. Then the caller needs the outline.
"""

import re

FENCE = re.compile(r"```+|~~~+")
_BACKTICK_FENCE = re.compile(r"```+")  # Five times as quick to find, and most texts have no other kind.
_PLAIN_BLOCK = re.compile(
    r"""
    (?P<indent>[ ]*+) (?P<fence>`{3,}+|~{3,}+) [^`\n]*+ \n
    (?: (?P=indent) (?![ \t]*+(?P=fence)) .*+ \n | [ ]*+ \n )*+  # Code that is indented as far, or a blank line.
    (?P=indent) (?P=fence) [ ]*+ $
    """,
    re.VERBOSE | re.MULTILINE,
)
# A tag that starts a line, a list item or a footnote. A fence in the HTML block that it may open is no fence.
_HTML_BLOCK = re.compile(r"\n[ \t>*+\d.)-]*+(?:\[\^.*)?<")
_HEADING = re.compile(
    r"""\n (?:
        (?P<plain> \#{1,6}+ [ ] )
      | [ \t\v\f>*+\d.)-]*+ \#{1,6}+ (?!\S)               # One that is indented, nested or empty.
      | (?<!\n\n) [ \t\v\f>]*+ (?:=++|-++) [ \t\v\f]*+ $  # What may underline one.
    )""",
    re.VERBOSE | re.MULTILINE,
)
_AUTOLINK = re.compile(r"<[^\s<>:@]++[:@]")
_LINK_DEFINITION = re.compile(r"^[ \t>*+\d.)-]*+\[(?:\\.|[^\[\]\\])*+\]:", re.MULTILINE | re.DOTALL)
_DESTINATION = re.compile(r"\]\((?!https?://)([^\s()<>\\&]++(?=[ )]))?")


def outside_fences(text: str) -> list[tuple[int, int]] | None:
    """The offsets of the text around the fenced blocks, or None unless each is plainly closed by its fence's copy."""
    spans, position = [], 0
    fences = FENCE if "~~~" in text else _BACKTICK_FENCE
    while fence := fences.search(text, position):
        block = _PLAIN_BLOCK.match(text, text.rfind("\n", 0, fence.start()) + 1)
        if not block or len(fences.findall(block[0])) > 2 or _has_html_block(text[position : block.start()]):
            return None
        spans.append((position, block.start()))
        position = block.end()
    return [*spans, (position, len(text))]


def heading_starts(text: str, outside: list[tuple[int, int]]) -> list[int]:
    """The offset of every heading, if the text can be cut before each with no change in meaning. Otherwise none.

    `outside` is the result of `outside_fences`. A link definition holds for the whole text, so it rules cutting out.
    """
    if _has_html_block(text[outside[-1][0] :]) or any(_has_definition(text[start:end]) for start, end in outside):
        return []
    lines = f"\n{text}"  # A line's offset in the text is then that of the break before it.
    found = [heading for start, end in outside for heading in _HEADING.finditer(lines, start, end + 1)]
    return [heading.start() for heading in found] if all(heading["plain"] for heading in found) else []


def may_have_link(text: str) -> bool:
    """Whether a text that holds its own definitions could have a link or an image."""
    return "](" in text or "]:" in text or _AUTOLINK.search(text) is not None


def local_destinations(text: str) -> list[str] | None:
    """Every destination of a link, apart from web addresses, or None if one needs parsing. Some may be only code."""
    if _has_definition(text):
        return None
    destinations = list(dict.fromkeys(_DESTINATION.findall(text)))
    return destinations if all(destinations) else None


def _has_html_block(text: str) -> bool:
    return "<" in text and _HTML_BLOCK.search(f"\n{text}") is not None


def _has_definition(text: str) -> bool:
    return "]:" in text and _LINK_DEFINITION.search(text) is not None
