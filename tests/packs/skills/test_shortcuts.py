"""The searches that skip text find all that a search of the whole text would."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rubric_engine.packs.skills.destructive.pattern import CommandPattern
from rubric_engine.packs.skills.destructive.suspects import Keywords, Suspects
from rubric_engine.packs.skills.references import mentions
from rubric_engine.prose.phrases import Phrases, Syntax

PIECES = [
    "/",
    "/",
    " ",
    "\n",
    "a",
    "b.md",
    ".md",
    "${A B}",
    "{{ a }}",
    "<a b>",
    "[a b]",
    '"$A"',
    "é",
    "*",
    ".",
    "-",
    ":",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
QUICK = settings(max_examples=200, derandomize=True, deadline=None)


@QUICK
@given(TEXTS, st.integers(0, 5))
def test_paths_are_found_from_their_slash_or_suffix(text, start):
    for search, pattern in (
        (mentions._slashed, mentions._SLASHED),
        (mentions._markdown_names, mentions._MARKDOWN_NAME),
    ):
        found = [match.span() for match in search(text, start, len(text))]
        assert found == [match.span() for match in pattern.finditer(text, start)]


@pytest.mark.parametrize("syntax", Syntax)
@QUICK
@given(st.lists(st.sampled_from(["Ask", "first", "verified", "_", " ", ":", "\t", "'", "9"]), max_size=12).map("".join))
def test_ascii_text_has_the_same_phrases_as_any_other(syntax, text):
    phrases = Phrases(["ask first", "first:", "verif*", "9"], syntax)
    assert phrases.matches(text) == phrases.matches(f"{text} é")


@pytest.mark.parametrize(
    ("text", "is_suspect"),
    [
        ("Run `FORMAT-VOLUME -DriveLetter D`.", True),
        ("Choose a format, and turn the volume down.", False),
        ('dd if=a of="/dev/sda"', True),
        ("db.users.drop()", True),
        ("acme tenant delete-all", True),
        ("The notes were deleted, and there is nothing to delete.", False),
        ("dd 'a\n\nb' of=/dev/sda", True),
    ],
)
def test_only_a_text_with_the_words_of_a_command_is_worth_parsing(text, is_suspect):
    patterns = map(CommandPattern, ["Format-Volume|Clear-Disk", "dd ... of=/dev/*", "db.*.drop"])
    suspects = Suspects(text, Keywords((pattern.needs for pattern in patterns), ["delete", "delete-*"]))
    assert bool(suspects.offsets()) == suspects.may_hold_command(text) == is_suspect
