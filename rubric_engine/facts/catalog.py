"""The skills of a run, for checks that compare one skill with the others."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from rubric_engine.model import SkillEntry

T = TypeVar("T")


class Catalog:
    """The name and description of every skill in the run whose frontmatter can be read."""

    def __init__(self, skills: Iterable[SkillEntry] = ()) -> None:
        self.skills = tuple(skills)
        self._indexes: dict[object, Any] = {}

    def index(self, build: Callable[..., T], *arguments: object) -> T:
        """`build(skills, *arguments)`, computed once for all the targets that a process scores."""
        key = (build, arguments)
        if key not in self._indexes:
            self._indexes[key] = build(self.skills, *arguments)
        found: T = self._indexes[key]
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        return Catalog, (self.skills,)
