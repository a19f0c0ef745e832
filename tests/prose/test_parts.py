"""A body that is parsed a heading at a time has the outline of one that is parsed whole."""

import random
from dataclasses import replace

import pytest

from rubric_engine.prose.body_text import BodyText
from rubric_engine.prose.outline import Outline
from rubric_engine.prose.reader import read_part
from rubric_engine.support import limits
from rubric_engine.support.errors import LimitError

LINES = [
    *("", "", "", " ", "Text.", "Run `a", "b` é:", "*a", "b*", "[a", "b](c.md)", "[a]", "![i](i.png)", "<a@b.org>"),
    *("# A", "## B", "## B", "### `c` *d*", "## [e](e.md) <i>", "# é  ", "#  x", "## x #", "## a &amp; b", "# ", "#x"),
    *("## 1. A (b): c!", "## \u00a0a\u00a0", "# a\tb", "####### 7", "#", " # in", "> # q", "- # item", "#\tt"),
    *("- item", "  more", "1. one", "-", "    code", "> quote", "---", "===", "***", "  ---", "\f", "\v# v", "-\f"),
    *("| a | b |", "|-|-|", "| `c` | d | [x](y) |", "a <b href='c'>", "<div>", "<!--", "-->", "[a]: b.md", "[^1]: n"),
    *("```", "~~~", "```sh\n# no\n\nls\n```", "  ```\n  # no\n  ```", "    ```\n    # no\n    ```", "~~~\n[a]: b\n~~~"),
]  # fmt: skip


def described(blocks):
    def summary(block):
        titles = [(heading.line, heading.level, heading.text) for heading in block.headings]
        neighbours = [each and each.start for each in (block.lead_in, block.header)]
        return block.kind, block.start, block.end, titles, neighbours, block.opens_item, block.is_numbered, block.code

    return list(map(summary, blocks))


def assert_same_as_whole(text):
    outline, whole = Outline(text, "a.md", 3), read_part(BodyText(text, "a.md", 3), 0, len(text))
    assert (outline.links, outline.tables) == (whole.links, whole.tables), text
    assert [replace(heading, anchor="") for heading in outline.headings] == whole.headings, text
    assert (described(outline.blocks), outline.code_blocks) == (described(whole.blocks), whole.code_blocks), text
    assert [outline.span_at(span.start) for span in whole.code_spans] == whole.code_spans, text
    assert outline.html(bool) == whole.html, text
    assert not outline.is_split or all(block.kind != "html" for block in whole.blocks), text
    return outline.is_split


def test_any_mixture_of_lines():
    choose = random.Random(1)
    texts = ["\n".join(choose.choices(LINES, k=choose.randint(1, 9))) + choose.choice(["", "\n"]) for _ in range(4000)]
    assert sum(map(assert_same_as_whole, texts)) > 500


@pytest.fixture
def parsed(monkeypatch):
    """The texts that an outline has had parsed."""
    texts = []

    def watched(body, start, end, *outer):
        texts.append(body.text[start:end])
        return read_part(body, start, end, *outer)

    monkeypatch.setattr("rubric_engine.prose.outline.read_part", watched)
    return texts


def test_only_the_part_that_is_asked_about_is_parsed(parsed):
    last = "## Links\n\nSee [the guide](guide.md).\n"
    outline = Outline("# Notes\n\n" + "A *long* paragraph.\n\n" * 50 + last, "a.md", 1)
    assert [heading.anchor for heading in outline.headings] == ["notes", "links"] and not parsed
    assert [link.line for link in outline.links] == [105]
    assert [heading.text for heading in outline.block_at(outline.links[0].start).headings] == ["Links", "Notes"]
    assert parsed == [last]


@pytest.mark.parametrize("order", [("links", "tables"), ("tables", "links")])
def test_the_limit_holds_for_the_whole_body_whatever_is_asked_first(monkeypatch, parsed, order):
    monkeypatch.setattr(limits, "MARKDOWN_EVENTS", 5000)
    table = "# A\n\n" + "|a" * 40 + "\n" + "|-" * 40 + "\n" + "b\n" * 30  # The parser fills each row out.
    outline = Outline(table * 3 + "# B\n[c](d)\n", "a.md", 1)
    for name in order:
        with pytest.raises(LimitError, match="has over 5,000 pieces of Markdown"):
            getattr(outline, name)
    assert len(parsed) == 1


def test_a_blocks_neighbours_end_at_a_heading():
    for ending in ("", "\n\nUnderlined\n---\n"):
        outline = Outline(f"One.\n\n# A\n\nTwo.\n\nThree.\n\n# B{ending}", "a.md", 1)
        one, heading, two, three, *_ = outline.blocks
        assert outline.is_split == (not ending) and heading.lead_in is None
        assert list(map(outline.block_before, (one, heading, two, three))) == [None, None, heading, two]
        assert [outline.blocks_after(block, 5) for block in (one, heading, three)] == [[], [two, three], []]
