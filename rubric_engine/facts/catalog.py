"""The skills of a run, for checks that compare one skill with the others."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from rubric_engine.facts.document import Document
from rubric_engine.facts.tree import Tree
from rubric_engine.model import SkillEntry, Target

T = TypeVar("T")


class Opened(NamedTuple):
    """What has been read of a skill."""

    tree: Tree
    documents: dict[str, Document]


class Catalog:
    """The name and description of every skill in the run whose frontmatter can be read."""

    def __init__(self, skills: Iterable[SkillEntry] = (), opened: dict[Target, Opened] | None = None) -> None:
        self.skills = tuple(skills)
        self.opened = opened or {}
        """What was read to make the catalog, until scoring takes it. A forked process has it too; a pickle does not."""
        self._memos: dict[object, Any] = {}

    def index(self, build: Callable[..., T], *arguments: object) -> T:
        """`build(skills, *arguments)`, computed once for all the targets that a process scores."""
        found: T = self.once(self._indexed, build, *arguments)
        return found

    def once(self, compute: Callable[..., T], *arguments: object) -> T:
        """The same for `compute(*arguments)`, such as a look at a folder that many targets share."""
        key = (compute, arguments)
        if key not in self._memos:
            self._memos[key] = compute(*arguments)
        found: T = self._memos[key]
        return found

    def _indexed(self, build: Callable[..., T], *arguments: object) -> T:
        return build(self.skills, *arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Catalog, (self.skills,)
