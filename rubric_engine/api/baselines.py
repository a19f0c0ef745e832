"""Keeping baselines true: which entries are stale, and what a run would accept."""

import os
from collections.abc import Iterator
from pathlib import Path

from rubric_engine.api.plan import Job, Plan
from rubric_engine.model import Scorecard
from rubric_engine.support.errors import Diagnostic
from rubric_engine.support.paths import display
from rubric_engine.support.wording import listed, plural
from rubric_engine.waivers.baseline import Baseline, Entry


def baseline_of(plan: Plan, job: Job) -> Baseline | None:
    return plan.baselines.get(job.target.workspace or Path.cwd())


class StaleEntries:
    """An entry is stale once its finding is known to be gone. A criterion that did not run proves nothing."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.found: dict[Path, dict[str, list[Entry]]] = {
            folder: {path: entries for path, entries in baseline.targets.items() if not os.path.lexists(folder / path)}
            for folder, baseline in plan.baselines.items()
        }

    def note(self, job: Job, card: Scorecard) -> None:
        if not job.accepted or (baseline := baseline_of(self._plan, job)) is None:
            return
        current = {finding.fingerprint for result in card.criteria for finding in result.findings}
        unknown = {result.id for result in card.criteria if result.unscored}
        ran, key = {result.id for result in card.criteria}, baseline.key(job.target)
        self.found[baseline.folder][key] = [
            entry
            for entry in baseline.targets[key]
            if entry["fingerprint"] not in current
            and entry["criterion"] not in unknown
            and (card.selection is None or entry["criterion"] in ran)
        ]

    def notices(self) -> Iterator[Diagnostic]:
        for folder, targets in self.found.items():
            if names := [f"{entry['criterion']} in {path}" for path, entries in targets.items() for entry in entries]:
                shown = listed(names[:3] + [f"{len(names) - 3:,} more"] * (len(names) > 3))
                message = f"{plural(len(names), 'stale entry', 'stale entries')}, now fixed or gone: {shown}"
                hint = "Run `rubric baseline --prune` to drop them. It accepts nothing new."
                yield Diagnostic(message, hint, display(self._plan.baselines[folder].file))
