"""Working out which targets some changed files can affect."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rubric_engine.engine.plan import Job
from rubric_engine.engine.scoring import facts_of
from rubric_engine.facts.tree import NOT_SHIPPED, Tree
from rubric_engine.facts.workspace import Workspace
from rubric_engine.interpreter import interpret
from rubric_engine.model import Criterion, Settings, Target
from rubric_engine.support.errors import InputError
from rubric_engine.support.paths import is_markdown, is_within, relative


def affected_jobs(jobs: Sequence[Job], changed: Collection[Path], deleted: Collection[Path], root: Path) -> list[Job]:
    """Keep the jobs whose targets hold a changed file, read one, or mention one that is deleted."""
    touched = {place for file in changed for place in (file, *file.parents)}
    settings = Settings(root=root)  # Finding out what a criterion reads must not run or spend anything.
    directly = {
        job.target
        for job in jobs
        if _holds_a_change(job.target, changed, touched)
        or _reads_a_change(job, changed, settings)
        or _mentions(job, deleted, settings)
    }
    reached = _workspaces_reached(jobs, changed, settings)
    return [job for job in jobs if job.target in directly or not reached.isdisjoint(_workspaces_read_by(job))]


def _holds_a_change(target: Target, changed: Collection[Path], touched: Collection[Path]) -> bool:
    """Tell whether a target holds a changed file, or lies under one: git names only a link or a submodule itself."""
    return any(place in touched or any(above in changed for above in place.parents) for place in _places(target))


def _places(target: Target) -> Iterator[Path]:
    """Yield the target, and wherever its links lead."""
    yield Path(target.location)
    yield Path(os.path.realpath(target.location))
    for folder, folders, files in os.walk(target.location):
        for name in (*folders, *files):
            if os.path.islink(path := os.path.join(folder, name)):
                yield Path(os.path.realpath(path))
        folders[:] = [name for name in folders if name != ".git" and name not in NOT_SHIPPED]


def _reads_a_change(job: Job, changed: Collection[Path], settings: Settings) -> bool:
    """Tell whether a Markdown file's criteria ask for a changed file. Only that kind of target reads outside itself."""
    if job.target.kind != "file":
        return False
    facts = facts_of(job, settings)
    interpret(job.criteria, facts)
    return any(_asked_for(facts.for_criterion(criterion.id).tree, changed) for criterion in job.criteria)


def _mentions(job: Job, deleted: Collection[Path], settings: Settings) -> bool:
    """Tell whether the main document gives the path of a deleted file, from its own folder or the repository's."""
    target = job.target
    starts = {target.folder, str(target.repository or target.folder)}
    with suppress(InputError):
        if deleted and target.document:
            text = facts_of(job, settings).tree.read(target.document).text
            return any("/" in (path := relative(file, start)) and path in text for file in deleted for start in starts)
    return False


def _asked_for(tree: Tree, changed: Iterable[Path]) -> bool:
    return any(tree.was_asked_for(relative(file, tree.folder)) for file in changed)


def _workspace_criteria(job: Job) -> list[Criterion]:
    """List the criteria that read `workspace`. The built-in ones compare two skills, and report on the changed one."""
    return [
        criterion
        for criterion in job.criteria
        if "workspace" in criterion.reads
        and not all(origin.file.startswith("builtin:") for origin in criterion.origins.values())
    ]


def _workspaces_read_by(job: Job) -> set[Workspace]:
    return {job.other_views.get(criterion.id, job.view).workspace for criterion in _workspace_criteria(job)}


def _workspaces_reached(jobs: Sequence[Job], changed: Collection[Path], settings: Settings) -> set[Workspace]:
    """Run the criteria that read `workspace`, to see in which workspaces they ask for a changed file."""
    for job in jobs:
        if criteria := tuple(_workspace_criteria(job)):
            interpret(criteria, facts_of(replace(job, criteria=criteria), settings))
    workspaces = {workspace for job in jobs for workspace in _workspaces_read_by(job)}
    return {each for each in workspaces if _asked_for(each.tree, changed) or _changes_its_targets(each, changed)}


def _changes_its_targets(workspace: Workspace, changed: Iterable[Path]) -> bool:
    """Tell whether a change may show in `workspace.targets`: a main document differs, or a target came or went."""
    if not workspace.targets_were_read:
        return False
    documents = {peer.target.main_path for peer in workspace.peers}
    has_folders = any(peer.target.kind == "folder" for peer in workspace.peers)
    return any(
        str(file) in documents or has_folders or (is_markdown(file.name) and not os.path.lexists(file))
        for file in changed
        if is_within(file, workspace.root)
    )
