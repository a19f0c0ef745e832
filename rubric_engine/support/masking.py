"""Hides known secrets in a text."""

import re
from collections.abc import Iterable

MASK = "[redacted]"
_PIECE = 8
"""Any run of this many characters of a secret is hidden too, since a message may have cut it short or split it."""


class Secrets:
    """Finds secrets in a text, in any letter case, and the longer pieces of them."""

    def __init__(self, secrets: Iterable[str]) -> None:
        lines = {_folded(line.strip()) for secret in secrets for line in secret.split("\n")} - {""}
        self._pieces: dict[int, set[str]] = {}
        for line in lines:
            size = min(len(line), _PIECE)
            self._pieces.setdefault(size, set()).update(line[at : at + size] for at in range(len(line) - size + 1))

    @property
    def is_empty(self) -> bool:
        return not self._pieces

    def masked(self, text: str) -> str:
        if self.is_empty:
            return text
        folded, hidden = _folded(text), bytearray(len(text))
        for size, pieces in self._pieces.items():
            for at in range(len(text) - size + 1):
                if folded[at : at + size] in pieces:
                    hidden[at : at + size] = b"\1" * size
        parts, end = [], 0
        for run in re.finditer(b"\1+", hidden):
            parts += [text[end : run.start()], MASK]
            end = run.end()
        return "".join(parts) + text[end:]


def _folded(text: str) -> str:
    """Return the text in lower case, with each character at the same index."""
    return text.replace("İ", "i").lower()
