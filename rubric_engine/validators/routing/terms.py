"""The words that a text is about, in any script."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from rubric_engine.validators import Options

Terms = frozenset[str]

STOP_WORDS_OPTION = {
    "type": "array",
    "items": {"type": "string"},
    "default": [],
    "description": "Words that say nothing of what a skill is for, and are not compared.",
}

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: no spaces between words, or particles joined to them.
_UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]+)"
)
_HIRAGANA = re.compile("[\u3040-\u309f]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_PUNCTUATION = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))
_ENDING = re.compile(
    r"(?<=...)(?:ations?|ating|at(?:e|es|ed|or|ors)|ions?|ments?|ings?|ers?|ies|ied|e[sd]?|y|(?<![su])s)$"
)
_LONGEST_WORD = 40
_FOREIGN_STEM = 6
_READ_CHARACTERS = 10_000


def with_stop_words(options: Options) -> Options:
    """A validator's options, with `stop_words` in a form that an index can be kept under."""
    return {**options, "stop_words": frozenset(options["stop_words"])}


class Vocabulary(dict[bytes, tuple[str, ...]]):
    """Turns text into terms, and remembers the terms of each word that it has met."""

    def __init__(self, stop_words: Iterable[str]) -> None:
        super().__init__()
        self._stop_words = {piece for word in stop_words for piece in _pieces(word)}

    def terms(self, text: str) -> Terms:
        words = text[:_READ_CHARACTERS].encode("utf-8", "replace").lower().translate(_PUNCTUATION).split()
        return frozenset(chain.from_iterable(map(self.__getitem__, words)))

    def __missing__(self, word: bytes) -> tuple[str, ...]:
        pieces = (word.decode(),) if word.isascii() else _pieces(word.decode())
        self[word] = found = tuple(
            [_stem(one) for one in pieces if one not in self._stop_words and (len(one) > 1 or _counts_alone(one))]
        )
        return found


def _counts_alone(character: str) -> bool:
    return character.isdigit() or _UNSPACED.match(character) is not None


def _pieces(text: str) -> Iterator[str]:
    """Words in lower case and without accents. Where a script has no spaces, each pair of characters is a word."""
    bare = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()))
    for word in "".join(one if unicodedata.category(one)[0] in "LMN" else " " for one in bare).split():
        for position, run in enumerate(_UNSPACED.split(word)):
            if position % 2:
                pairs = list(map("".join, pairwise(run))) or [run]
                yield from (pair for pair in pairs if not _HIRAGANA.fullmatch(pair))  # Those are mostly grammar.
            elif run:
                yield run


def _stem(word: str) -> str:
    """Enough of a word for its forms to meet: `plans`, `planned` and `planning` all give `plan`."""
    if not word.isascii():
        return word[:_FOREIGN_STEM]
    stem = _ENDING.sub("", word[:_LONGEST_WORD], count=1)
    return stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] and stem[-1].isalpha() else stem


def main_script(text: str) -> str:
    """The script of most of a text's letters, such as `LATIN`, with Chinese and Japanese as one."""
    if text.isascii():
        return "LATIN"
    weights: dict[str, int] = {}
    for letter in filter(str.isalpha, unicodedata.normalize("NFKC", text[:_READ_CHARACTERS])):
        script = unicodedata.name(letter, "").partition(" ")[0].replace("HIRAGANA", "CJK").replace("KATAKANA", "CJK")
        weights[script] = weights.get(script, 0) + len(letter.encode())  # A wide character says more than a letter.
    return max(weights, key=weights.__getitem__, default="LATIN")
