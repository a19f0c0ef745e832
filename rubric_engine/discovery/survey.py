"""One walk of a folder, for its skills and its workspaces."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rubric_engine.discovery.ignores import Ignores
from rubric_engine.discovery.workspaces import RUBRIC_FILES
from rubric_engine.model import TargetKind
from rubric_engine.support.paths import is_within

SKILL_FILE = "SKILL.md"
MARKDOWN = (".md", ".markdown", ".mdx")
SKIPPED = frozenset((".git", ".rubric", "node_modules"))
_SAMPLE_FOLDERS = frozenset(("tests", "fixtures", "assets"))


class Found(NamedTuple):
    """A possible target. `real` is the same however it was reached."""

    location: str
    kind: TargetKind
    document: str | None
    real: str


def skill_file(names: Iterable[str]) -> str | None:
    """SKILL.md in any letter case. In sorted order, the right spelling comes before the usual wrong ones."""
    found = [name for name in names if len(name) == len(SKILL_FILE) and name.lower() == "skill.md"]
    return SKILL_FILE if SKILL_FILE in found else min(found, default=None)


def identify(path: str) -> Found | None:
    """What one path is as a target. A SKILL.md stands for its folder."""
    folder, name = os.path.split(path)
    if os.path.isdir(path):
        try:
            document = skill_file(os.listdir(path))
        except OSError:
            document = SKILL_FILE  # Reading it then says what is wrong.
        return Found(path, "skill" if document else "folder", document, os.path.realpath(path))
    if skill_file([name]):
        return Found(folder, "skill", name, os.path.realpath(folder))
    return Found(path, "file", name, os.path.realpath(path)) if name.lower().endswith(MARKDOWN) else None


@dataclass
class Survey:
    """What is under a folder, less what git ignores, dependencies, and the samples inside skills."""

    root: str
    skills: list[Found] = field(default_factory=list)
    workspaces: list[str] = field(default_factory=list)
    """The folders that hold a file with a rubric's name."""
    places: list[str] | None = None
    """Give it a list to have every folder and Markdown file recorded."""
    known_ignores: dict[Path, Ignores] = field(default_factory=dict)
    """The surveys of one run can share this."""

    def walk(self) -> "Survey":
        real_root = os.path.realpath(self.root)
        seen: set[str] = set()
        links = self._walk(self.root, real_root, Ignores.above(self.root, self.known_ignores), seen)
        while links:  # Links come last, so that whatever is under the root is found at its real location.
            link = links.pop(0)
            real = os.path.realpath(link)
            if real not in seen and not is_within(real_root, real):
                location = self.root + real[len(real_root) :] if is_within(real, real_root) else link
                links += self._walk(location, real, Ignores(), seen)
        return self

    def _walk(self, start: str, real_start: str, outer: Ignores, seen: set[str]) -> list[str]:
        links = []
        pending = [(start, real_start, outer, False)]
        while pending:
            folder, real, ignores, in_skill = pending.pop()
            if real in seen:
                continue
            seen.add(real)
            try:
                with os.scandir(folder) as listing:
                    entries = {entry.name: entry for entry in listing}
            except PermissionError:  # It may hold skills, so it cannot be passed over in silence.
                self.skills.append(Found(folder, "skill", SKILL_FILE, real))
                continue
            except OSError:
                continue
            document, is_root = skill_file(entries), ".git" in entries
            if not document and folder != self.root and ("pyvenv.cfg" in entries or "conda-meta" in entries):
                continue
            if document and (folder == self.root or not ignores.ignore(entries[document].path, is_folder=False)):
                self.skills.append(_skill(folder, real, entries[document]))
            if not entries.keys().isdisjoint(RUBRIC_FILES):
                self.workspaces.append(folder)
            if is_root or (".gitignore" in entries and not document):
                ignores = ignores.entering(folder, is_root=is_root, has_file=".gitignore" in entries)
            in_skill = in_skill or document is not None
            if self.places is not None:
                documents = (entry.path for name, entry in entries.items() if name.lower().endswith(MARKDOWN))
                self.places += [folder, *(path for path in documents if not ignores.ignore(path, is_folder=False))]
            for name, entry in entries.items():
                is_link = entry.is_symlink()
                if not (os.path.isdir(entry.path) if is_link else entry.is_dir()) or name in SKIPPED:
                    continue
                if (in_skill and name in _SAMPLE_FOLDERS) or ignores.ignore(entry.path, is_folder=not is_link):
                    continue
                if is_link:
                    links.append(entry.path)
                else:
                    pending.append((entry.path, f"{real.rstrip(os.sep)}{os.sep}{name}", ignores, in_skill))
        return sorted(links)


def _skill(folder: str, real_folder: str, document: os.DirEntry[str]) -> Found:
    """A link to another SKILL.md is that skill again. Any other link is a skill of its own."""
    if document.is_symlink():
        target = os.path.realpath(document.path)
        if skill_file([os.path.basename(target)]) and os.path.isfile(target):
            real_folder = os.path.dirname(target)
    return Found(folder, "skill", document.name, real_folder)


def once_each(candidates: Iterable[Found]) -> list[Found]:
    """Each target once, at its real location if that was found, in the order of their paths."""
    chosen: dict[str, Found] = {}
    for found in sorted(candidates):
        other = chosen.setdefault(found.real, found)
        if other != found and _is_linked(other) and not _is_linked(found):
            chosen[found.real] = found
    return sorted(chosen.values(), key=lambda found: found.location.split(os.sep))


def _is_linked(found: Found) -> bool:
    return os.path.islink(found.location) or os.path.realpath(found.location) != found.real
