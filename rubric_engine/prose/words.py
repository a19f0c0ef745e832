"""Splits text in any script into words and sentences."""

import unicodedata

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""The scripts in which a space does not mark off each word, for use in a character class."""

_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*")
_ASCII_MARKS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_MARKS_TO_SPACES = bytes.maketrans(_ASCII_MARKS, b" " * len(_ASCII_MARKS))
_UNSPACED = regex.compile(f"[{UNSPACED}]")
SENTENCE_END = regex.compile(
    r"""(?<!\b(?:e\.g|i\.e|etc|ex|vs|cf|z\.\ ?b)|\.) [.!?;] [*_)"']*+ (?:\s+|$)
      | [。！？；]
      | \n (?=[\s>]*+\*\*[^*\n]+(?::\*\*|\*\*:))  # The next line starts with a bold label.
    """,
    regex.VERBOSE | regex.IGNORECASE,
)


def fold(text: str) -> str:
    """The text in lower case and in one Unicode form, so that equal words compare equal."""
    return unicodedata.normalize("NFKC", text).casefold().replace("i\u0307", "i").replace("’", "'")


def blank_ascii_marks(text: str) -> str:
    """The text with its ASCII letters in lower case, and a space for any other ASCII character but a digit.

    Splitting this gives the words of ASCII text, which most text is, several times quicker than a pattern does.
    """
    return text.encode(errors="surrogatepass").lower().translate(_MARKS_TO_SPACES).decode(errors="surrogatepass")


def words_of(text: str) -> list[str]:
    """The words in lower case, without punctuation. A run of unspaced script is one word."""
    return blank_ascii_marks(text).split() if text.isascii() else _WORD.findall(fold(text))


def count_unspaced(text: str) -> int:
    """How many of the characters are of a script without spaces."""
    return 0 if text.isascii() else len(_UNSPACED.findall(text))


def sentences(text: str) -> list[str]:
    """The sentences of a paragraph, without their final punctuation. A semicolon also ends one."""
    return [sentence for sentence in SENTENCE_END.split(text) if sentence.strip(" \t\n>*_")]
