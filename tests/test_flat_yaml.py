"""The short cut for flat frontmatter never differs from the parser."""

import random

from rubric_engine.support.bounded_yaml import parse_yaml
from rubric_engine.support.flat_yaml import read_flat

KEYS = ["name", "description", "on", "a-b", "x1", "null", "<<", " in", "1", "  a", "  b", "   c"]
WORDS = ["plan", "1", "0x1F", "1e3", "007", "_", "٣", "true", "null", "é", "献立", "😀", " ", " ", "a b"]
SIGNS = [*":#\"'\\-[]{},&*!|>%@`?~.\t\n\r\x85\xa0\u2028\ufeff\x7f", ": ", " #", "---", "..."]


def block(chance):
    lines = []
    for key in chance.choices(KEYS, k=chance.randint(1, 3)):
        value = "".join(chance.choices(WORDS * 5 + SIGNS, k=chance.randint(0, 4)))
        lines.append(f'{key}: "{value}"\n' if chance.random() < 0.3 else f"{key}: {value}\n")
        if chance.random() < 0.3:
            lines.insert(-1, chance.choice(["metadata:\n", "metadata:\n  a: b\n", "  a:\n"]))
    return "".join(lines)


def test_it_gives_what_the_parser_gives_or_nothing():
    chance = random.Random(7)
    read = [(text, flat) for text in (block(chance) for _ in range(20_000)) if (flat := read_flat(text, 2))]
    assert len(read) > 1000
    for text, flat in read:
        assert repr(flat) == repr(parse_yaml(text, first_line=2)), text
