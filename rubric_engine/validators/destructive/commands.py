"""The commands that a rubric lists, and finding them in text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple

from rubric_engine.validators.destructive.shell import Command, Dialect, read_commands

_KEY_CHARACTERS = b"abcdefghijklmnopqrstuvwxyz0123456789-"
_FLATTEN = bytes(code if code in _KEY_CHARACTERS else 32 for code in bytes(range(256)).lower())
_KEY = re.compile(r"[a-z0-9*?-]+")
_CONTINUED_LINE = re.compile(rb"(?:[^\n]*+(?<=[\\`^])\n|[^\n]*\\ +\n)*+[^\n]*+")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
# What can stand before a command without being one: keywords of the shell, and prompts.
_LEADERS = frozenset({"if", "then", "else", "elif", "do", "while", "until", "!", "{", "$", "%", "PS", "RUN", "❯"})
_DEEPEST = 4
_MOST_WORDS = 200
_REACH = 16
"""How many words into a command the one that it runs may start."""


def _program(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


def _is_cluster(word: str) -> bool:
    """`-rf` is two flags, and `-Force` is one."""
    return word[0] == "-" and word[1:].isalpha() and len(word) <= 7 and sum(map(word.lower().count, "aeiou")) < 2


def _is_flag(word: str) -> bool:
    return word[:1] == "-" or (len(word) == 2 and word[0] == "/" and word[1].isalpha())


def has_word(words: Iterable[str], wanted: str) -> bool:
    """Whether a command has a flag, in any of the ways that it can be written, or else a word."""
    lower = wanted.lower()
    for word in filter(None, words):
        if len(wanted) == 2 and wanted[0] == "-":
            found = _is_cluster(word) and wanted[1] in word
        elif wanted[0] == "-":
            name, _, value = word.lower().replace(":", "=").partition("=")
            shortened = wanted[1].isupper() and len(name) > 1 and lower.startswith(name)  # As PowerShell allows.
            found = (name == lower or shortened) and value not in ("false", "$false", "none")
        else:
            found = fnmatchcase(word.lower(), lower)
        if found:
            return True
    return False


class Pattern:
    """A command as a rubric writes it, such as `git clean -f|--force !-n`."""

    def __init__(self, source: str) -> None:
        first, *terms = source.split() or [""]
        if not first or first[0] in "-!." or not all(all(term.lstrip("!").split("|")) for term in (first, *terms)):
            raise ValueError(f"`{source}` must start with a program's name, and have a word on each side of a `|`")
        self.programs = first.lower().split("|")
        self.is_statement = first.isupper()
        self._absent = [word for term in terms if term[0] == "!" for word in term[1:].split("|")]
        self._flags = [term.split("|") for term in terms if _is_flag(term.split("|")[0])]
        self._words = [term.lower().split("|") for term in terms if term[0] != "!" and not _is_flag(term.split("|")[0])]

    @cached_property
    def needs(self) -> list[frozenset[bytes]]:
        """A line can hold the command only if it has a word of each of these sets."""
        long_flags = [flags for flags in self._flags if all(len(flag) > 2 and flag.islower() for flag in flags)]
        return [keys for term in (*self._words, *long_flags) if (keys := _keys(term))]

    def operands(self, arguments: Sequence[str]) -> list[str] | None:
        """What follows the pattern's words, flags apart, or None if the arguments do not fit it."""
        position, skipping, named = 0, False, []
        for term in self._words:
            if term == ["..."]:
                skipping = True
                continue
            for index in range(position, len(arguments)):
                word = arguments[index]
                if spelling := next((one for one in term if fnmatchcase(word.lower(), one)), None):
                    if "/" in spelling or "=" in spelling:
                        named.append(word)
                    break
                if not (skipping or _is_flag(word) or (index > 0 and _is_flag(arguments[index - 1]))):
                    return None
            else:
                return None
            position, skipping = index + 1, False
        if not all(any(has_word(arguments, flag) for flag in term) for term in self._flags):
            return None
        if any(has_word(arguments, word) for word in self._absent):
            return None
        rest = (word.partition("=")[2] if _is_flag(word) else word for word in arguments[position:])
        return named or [word for word in rest if word and word != "}"]


def _keys(term: Iterable[str]) -> frozenset[bytes]:
    """A word that each spelling is sure to contain. Empty if one of them has none."""
    keys = [max((key for key in _KEY.findall(one) if not {*key} & {*"*?"}), key=len, default="") for one in term]
    return frozenset(key.encode() for key in keys) if all(keys) else frozenset()


@dataclass(frozen=True)
class Group:
    """One entry of the `commands` option."""

    kind: str
    effect: str
    match: Sequence[str]
    targets: str = "names"
    level: str = "severe"
    asks_unless: Sequence[str] = ()
    fix: str | None = None


class Hit(NamedTuple):
    """A command that fits a pattern."""

    group: Group
    line: int
    words: list[str]
    operands: list[str]
    fed_by: list[str]
    """The command that supplies its targets: the one before the pipe, or `find`."""
    folder: str
    """Where an earlier `cd` left it."""


class _Index:
    """Patterns by the program that they start with."""

    def __init__(self, entries: Iterable[tuple[Pattern, Any]]) -> None:
        self._named: dict[str, list[tuple[Pattern, Any]]] = {}
        for entry in entries:
            for program in entry[0].programs:
                self._named.setdefault(program, []).append(entry)
        self._globs = [program for program in self._named if "*" in program or "?" in program]

    def of(self, word: str) -> list[tuple[Pattern, Any]]:
        program = _program(word)
        return self._named.get(program) or next((self._named[g] for g in self._globs if fnmatchcase(program, g)), [])


class Commands:
    """Every destructive command of a rubric, and the commands that run others."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        groups = [Group(**entry) for entry in options["commands"]]
        groups.sort(key=lambda group: ("severe", "routine", "temporary").index(group.level))
        counted = [group for group in groups if group.level != "temporary" or options["count_temporary"]]
        entries = [(Pattern(source), group) for group in counted for source in group.match]
        self._destructive = _Index(entries)
        self._runners = _Index((Pattern(source), None) for source in options["runners"])
        self._prefixes = _Index((Pattern(source), None) for source in options["prefixes"])
        self._harmless = [flag for entry in options["harmless_flags"] for flag in entry.replace("|", " ").split()]
        self._by_key: dict[bytes, list[Pattern]] = {}
        for pattern, _ in entries:
            if not (keys := _keys(pattern.programs)):
                raise ValueError(f"`{'|'.join(pattern.programs)}` needs a whole word before any `*`, as in `mkfs.*`")
            for key in keys:
                self._by_key.setdefault(key, []).append(pattern)
        self._vocabulary = frozenset(self._by_key).union(*(keys for pattern, _ in entries for keys in pattern.needs))

    def suspect_lines(self, text: str) -> list[int]:
        """The lines, counting from 0, that have all the words of some pattern. Most documents have none."""
        data = text.encode(errors="replace")
        flat = b" " + data.translate(_FLATTEN) + b" "
        present = self._vocabulary.intersection(flat.split())
        lines: set[int] = set()
        for key in self._by_key.keys() & present:
            patterns = [one for one in self._by_key[key] if not any(map(present.isdisjoint, one.needs))]
            end = line = counted = 0
            while patterns and (start := flat.find(b" %b " % key, end)) >= 0:
                end = _CONTINUED_LINE.match(data, start).end()  # type: ignore[union-attr]
                words = set(flat[start : end + 1].split())
                if not all(any(map(words.isdisjoint, one.needs)) for one in patterns):
                    line, counted = line + data.count(b"\n", counted, start), start
                    lines.update(range(line, line + data.count(b"\n", start, end) + 1))
        return sorted(lines)

    def find(self, text: str, dialect: Dialect, depth: int = 0) -> Iterator[Hit]:
        """The destructive commands in a piece of code."""
        folder = ""
        for command in read_commands(text, dialect):
            if command.words[0].lower() in ("cd", "pushd", "set-location"):
                step = command.words[-1]
                folder = step if not folder or step[:1] in "/~$" else f"{folder[-500:]}/{step}"
                continue
            for hit in self._hits(command, command.words[:_MOST_WORDS], dialect, depth):
                yield hit if hit.folder else hit._replace(folder=folder)

    def _hits(self, command: Command, words: list[str], dialect: Dialect, depth: int) -> Iterator[Hit]:
        while words and (words[0] in _LEADERS or _ASSIGNMENT.match(words[0])):
            words = words[1:]
        if not words or depth > _DEEPEST or (words[0].istitle() and words[0].isalpha()):
            return
        program, arguments = words[0], words[1:]
        for pattern, group in self._destructive.of(program):
            if pattern.is_statement and not (program.isupper() or dialect == "sql" or depth):
                continue
            if (operands := pattern.operands(arguments)) is not None:
                if not any(has_word(arguments, flag) for flag in self._harmless):
                    source = command.words if command.words[0] == "find" else None
                    fed_by = source or (command.piped_from.words if command.piped_from else [])
                    yield Hit(group, command.line, words, operands, fed_by, "")
                return
        runs = any(pattern.operands(arguments) is not None for pattern, _ in self._runners.of(program))
        if runs or self._prefixes.of(program):
            yield from self._wrapped(command, words, dialect, depth + 1, anywhere=runs)

    def _wrapped(
        self, command: Command, words: list[str], dialect: Dialect, depth: int, *, anywhere: bool
    ) -> Iterator[Hit]:
        """What a command such as `sudo` or `psql` runs."""
        for index, word in enumerate(words[1:_REACH], 1):
            if self._destructive.of(word) or self._runners.of(word) or self._prefixes.of(word):
                if hits := list(self._hits(command, words[index:], dialect, depth)):
                    yield from hits
                    return
                if not _is_flag(words[index - 1]) and self._runners.of(word):
                    return
            if word in ("echo", "printf", "grep"):
                return
            if not (anywhere or _is_flag(word) or _is_flag(words[index - 1]) or "=" in word or word[:1].isdigit()):
                return
        if anywhere:
            quoted = (word.partition("=")[2] if word[:2] == "--" else word for word in words[1:])
            scripts = [(command.line, word) for word in quoted if " " in word or "(" in word]
            for line, script in (*scripts, *command.inputs):
                yield from (hit._replace(line=line + hit.line) for hit in self.find(script, dialect, depth))
