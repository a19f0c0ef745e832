"""The folders and Markdown files that a rubric's `targets` globs name."""

import os
from collections.abc import Iterator

from rubric_engine.discovery.survey import SKIPPED, Found, Survey, identify
from rubric_engine.support.globs import compile_glob
from rubric_engine.support.paths import relative


def expand(workspace: str, glob: str) -> list[Found]:
    """A glob of fixed depth names its targets even where git ignores them, as it often does rendered projects."""
    pattern = compile_glob(glob)
    start = os.path.normpath(os.path.join(workspace, pattern.prefix))
    if pattern.is_literal:
        paths = [start] if os.path.lexists(start) else []
    elif pattern.depth is None:
        paths = Survey(start, places=[]).walk().places or []
    else:
        paths = list(_listed(start, pattern.depth - len(pattern.prefix.split("/")) * bool(pattern.prefix)))
    matched = (
        path for path in paths if pattern.is_literal or (path != start and pattern.matches(relative(path, workspace)))
    )
    return [found for path in matched if (found := identify(path))]


def _listed(folder: str, depth: int) -> Iterator[str]:
    try:
        names = os.listdir(folder) if depth > 0 else []
    except OSError:
        return
    for name in names:
        if name not in SKIPPED:
            yield (path := os.path.join(folder, name))
            yield from _listed(path, depth - 1)
