"""Keeps what a `redact` criterion matched out of every finding, and out of requests to the judge."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rubric_engine.facts.path_filters import OnlyFile
from rubric_engine.facts.target import Facts, View
from rubric_engine.facts.workspace_reads import WorkspaceReads
from rubric_engine.interpreter import outcome_of
from rubric_engine.model import Criterion, Finding, Observation, Outcome, Problem, Rubric, Settings, Target
from rubric_engine.model.variants import every_form
from rubric_engine.model.words import TargetKind
from rubric_engine.support.errors import InputError
from rubric_engine.support.paths import is_within, relative

MASK = "[redacted]"
_PIECE = 8
"""Any run of this many characters of a secret is hidden too, since a message may have cut it short or split it."""


def masked(facts: Facts, text: str) -> str:
    """Return the text with every secret of the target hidden. It keeps its line breaks."""
    return _secrets(facts).masked(text)


def masked_value(facts: Facts, value: Any) -> Any:
    """Hide secrets in a text, or in a list of texts, that may come from the target, its base or its workspace."""
    if isinstance(value, list):
        return [masked_value(facts, item) for item in value]
    return _secrets(facts, _quoted_secrets(facts)).masked(value) if isinstance(value, str) else value


def redacted(observation: Observation, facts: Facts) -> Observation:
    """Return the observation with secrets hidden in its findings: the target's, and those of what it may quote."""
    if not observation.findings:
        return observation
    criterion = observation.criterion
    quoted = _quoted_secrets(facts.for_criterion(criterion.id), criterion)
    secrets = _secrets(facts, quoted)
    if secrets.is_empty:
        return observation
    return observation._replace(findings=tuple(_redacted(finding, secrets) for finding in observation.findings))


def _is_built_in(criterion: Criterion) -> bool:
    return {origin.file.partition(":")[0] for origin in criterion.origins.values()} == {"builtin"}


def _secrets(facts: Facts, quoted: frozenset[str] = frozenset()) -> "_Secrets":
    return facts.once(
        (_Secrets, quoted), lambda: _Secrets([*facts.once(_secrets_in, lambda: _secrets_in(facts)), *quoted])
    )


def _redacted(finding: Finding, secrets: "_Secrets") -> Finding:
    return replace(
        finding,
        message=secrets.masked(finding.message),
        fix_hint=finding.fix_hint and secrets.masked(finding.fix_hint),
        excerpt=finding.excerpt and secrets.masked(finding.excerpt),
        evidence=tuple(_redacted(part, secrets) for part in finding.evidence),
    )


def unfinished_redactions(facts: Facts) -> list[str]:
    """Return the ids of the `redact` criteria that could not search the target, so that `masked` may miss a secret."""
    searched: dict[str, bool] = {}
    for criterion, outcome in _outcomes(facts):
        stop = outcome.unfinished
        is_done = stop is None or stop.reason in ("not-applicable", "missing-input")
        searched[criterion.id] = searched.get(criterion.id, False) or is_done
    return [name for name, is_done in searched.items() if not is_done]


def _secrets_in(facts: Facts) -> list[str]:
    outcomes = dict(_outcomes(facts))
    own = [secret for each in outcomes.values() for problem in each.problems for secret in _secrets_of(problem, facts)]
    # One group's target can hold another's files, as the repository's root does.
    others = [criterion for criterion in _all_redacting(facts) if criterion not in outcomes]
    return own + _search(facts.target, facts.view, others, facts.settings)


def _quoted_secrets(facts: Facts, criterion: Criterion | None = None) -> frozenset[str]:
    """Return the secrets in what was read outside the target. Nothing is searched unless it may be quoted.

    A built-in criterion lists the files that it quotes. Any other, or a tag, may quote whatever was read for the
    target. A plugin may also quote what it read for another target.
    """
    reads_freely = criterion is None or not _is_built_in(criterion)
    is_plugin = criterion is not None and criterion.id in facts.plugin_criteria
    reads = facts.workspace.tree.all_reads if is_plugin else facts.workspace_reads
    reads_workspace = reads_freely and bool(reads)
    old = facts.base_if_read if reads_freely else None
    if not (facts.quoted_files or reads_workspace or old) or not (criteria := _all_redacting(facts)):
        return frozenset()
    files = facts.once_per_workspace((_FileSecrets, criteria), lambda: _FileSecrets(facts, criteria))
    secrets = [secret for file in facts.quoted_files for secret in files.in_file(file)]
    if reads_workspace:
        secrets += files.in_reads(reads)
    if old:
        secrets += facts.once((_search, old), lambda: _search(old, View(facts.workspace), criteria, facts.settings))
    return frozenset(secrets)


class _FileSecrets:
    """Searches single files of a workspace for secrets, each once for all the targets that quote it."""

    def __init__(self, facts: Facts, criteria: Sequence[Criterion]) -> None:
        self._workspace = facts.workspace
        self._settings = facts.settings
        self._criteria = criteria
        self._by_file: dict[str, list[str]] = {}
        self._by_shared_reads: dict[WorkspaceReads, set[str]] = {}

    def in_file(self, file: str) -> list[str]:
        """Return the secrets in the file at an absolute path, which may be in either Unicode normal form."""
        if file not in self._by_file:
            on_disk = file
            with suppress(InputError):
                on_disk = self._workspace.tree.resolve(relative(file, self._workspace.root))
            self._by_file[file] = list(self._search_alone(on_disk)) if os.path.isfile(on_disk) else []
        return self._by_file[file]

    def _search_alone(self, file: str) -> Iterator[str]:
        """Search a file as a target by itself, where a SKILL.md is a skill, and then as all that a folder holds."""
        view = View(self._workspace, (OnlyFile(file),))
        folder, name = os.path.split(file)
        itself = self._target("skill", folder, name) if name == "SKILL.md" else self._target("file", file, name)
        yield from _search(itself, view, self._criteria, self._settings)
        # A team's rule may name the file with a glob that starts in any folder above it.
        own_criteria = [criterion for criterion in self._criteria if not _is_built_in(criterion)]
        for above in Path(file).parents:
            if is_within(above, self._workspace.root):
                yield from _search(self._target("folder", str(above)), view, own_criteria, self._settings)

    def _target(self, kind: TargetKind, location: str, document: str | None = None) -> Target:
        root = self._workspace.root
        return Target(relative(location, self._settings.root), kind, location, document, workspace=root, searched=root)

    def in_reads(self, reads: WorkspaceReads) -> set[str]:
        """Return the secrets in the files that were read through `workspace`."""
        secrets = {secret for file in list(reads.files) for secret in self.in_file(file)}
        for shared in list(reads.shared):
            if shared not in self._by_shared_reads:
                self._by_shared_reads[shared] = self.in_reads(shared)
            secrets |= self._by_shared_reads[shared]
        return secrets


def _search(target: Target, view: View, criteria: Sequence[Criterion], settings: Settings) -> list[str]:
    """Return what the criteria match in a target that they do not score. No code is run."""
    if not criteria:
        return []
    reader = Facts(target, replace(settings, allow_exec=False), view=view)
    with reader.workspace_reads:
        problems = [problem for criterion in criteria for problem in outcome_of(criterion, reader).problems]
        secrets = [secret for problem in problems for secret in _secrets_of(problem, reader)]
    reader.release()
    return secrets


def _all_redacting(facts: Facts) -> tuple[Criterion, ...]:
    """List the `redact` criteria of the target, of its rubric and of every group, other than the judge's."""
    others = [*facts.catalog.once(redacting_criteria, facts.rubric), *facts.rubric.redacting] if facts.rubric else []
    return tuple(
        dict.fromkeys(each for each in (*facts.criteria, *others) if each.redact and each.check.kind != "vision")
    )


def _outcomes(facts: Facts) -> Iterator[tuple[Criterion, Outcome]]:
    """Run each `redact` criterion, also those that `--only` or `--stage` left out. The judge is never asked."""
    others = facts.catalog.once(redacting_criteria, facts.rubric) if facts.rubric else []
    for criterion in dict.fromkeys([*facts.criteria, *others]):
        if criterion.redact and criterion.check.kind != "vision":
            seen = facts.for_criterion(criterion.id)
            with seen.workspace_reads:
                outcome = outcome_of(criterion, seen)
            yield criterion, outcome


def redacting_criteria(rubric: Rubric) -> list[Criterion]:
    """List a rubric's `redact` criteria, in each form that its overrides give them."""
    return [criterion for criterion in every_form(rubric) if criterion.redact]


def _secrets_of(problem: Problem, facts: Facts) -> list[str]:
    """Return what a problem matched. Where it does not say, that is all of its line."""
    parts = [problem, *(part for part in problem.evidence if isinstance(part, Problem))]
    if secrets := [secret for part in parts for secret in part.secrets]:
        return secrets
    places = {(part.file or facts.main_file, part.line) for part in parts}
    lines = (facts.entry_text(facts.path_from_target(file), line) for file, line in places if file and line)
    return [line for line in (problem.excerpt, *lines) if line and line.strip() != "---"]


class _Secrets:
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
