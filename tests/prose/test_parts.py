"""A body that is parsed a heading at a time has the outline of one that is parsed whole."""

import random
import re
from dataclasses import replace

import pytest

from rubric_engine.prose.outline import Outline
from rubric_engine.prose.reader import read_part
from rubric_engine.prose.source import Source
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
    outline, whole = Outline(text, "a.md", 3), read_part(Source(text, "a.md", 3), 0, len(text))
    assert (outline.links, outline.tables) == (whole.links, whole.tables), text
    assert [replace(heading, anchor="") for heading in outline.headings] == whole.headings, text
    assert (described(outline.blocks), outline.code_blocks) == (described(whole.blocks), whole.code_blocks), text
    assert [outline.span_at(span.start) for span in whole.code_spans] == whole.code_spans, text
    tags = [fragment for fragment in whole.html for _ in re.findall("<", text[fragment.start : fragment.end])]
    assert [fragment for fragment, _ in outline.html_with(re.compile("<"))] == tags, text
    assert not outline.is_split or all(block.kind != "html" for block in whole.blocks), text
    return outline.is_split


def test_any_mixture_of_lines():
    choose = random.Random(1)
    texts = ["\n".join(choose.choices(LINES, k=choose.randint(1, 9))) + choose.choice(["", "\n"]) for _ in range(4000)]
    assert sum(map(assert_same_as_whole, texts)) > 500


def test_only_the_part_that_is_asked_about_is_parsed():
    text = "# Notes\n\n" + "A *long* paragraph.\n\n" * 50 + "## Links\n\nSee [the guide](guide.md).\n"
    outline = Outline(text, "a.md", 1)
    assert [heading.anchor for heading in outline.headings] == ["notes", "links"] and outline.events == 0
    assert [link.line for link in outline.links] == [105]
    assert [heading.text for heading in outline.block_at(outline.links[0].start).headings] == ["Links", "Notes"]
    assert outline.events == 10


def test_the_limit_holds_for_all_the_parts_together(monkeypatch):
    monkeypatch.setattr(limits, "MARKDOWN_EVENTS", 50)
    outline = Outline("# A\n\nText.\n\n" * 10, "a.md", 1)
    assert outline.block_at(0).kind == "heading"
    with pytest.raises(LimitError, match="has over 50 pieces of Markdown"):
        list(outline.parts())


def test_a_blocks_neighbours_end_at_a_heading():
    for ending in ("", "\n\nUnderlined\n---\n"):
        outline = Outline(f"One.\n\n# A\n\nTwo.\n\nThree.\n\n# B{ending}", "a.md", 1)
        one, heading, two, three, *_ = outline.blocks
        assert outline.is_split == (not ending) and heading.lead_in is None
        assert list(map(outline.block_before, (one, heading, two, three))) == [None, None, heading, two]
        assert [outline.blocks_after(block, 5) for block in (one, heading, three)] == [[], [two, three], []]
