"""Suppression: waivers and baselines mark findings, which then stay visible and stop counting."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rubric_engine.interpreter import UNSCORED
from rubric_engine.model import Bar, Finding, Observation, Rubric, Suppression, Target, Waiver
from rubric_engine.support.globs import covers
from rubric_engine.support.paths import relative

Accepted = Mapping[str, Mapping[str, object]]
"""One target's baseline entries, by fingerprint."""

_BASELINED = Suppression("baseline", "Accepted in rubric-baseline.json.")


def suppress(observation: Observation, target: Target, rubric: Rubric, accepted: Accepted, today: str) -> Observation:
    """Nothing can suppress the fact that a criterion did not run."""
    criterion = observation.criterion
    waivers = [waiver for waiver in rubric.waivers if waiver.criterion == criterion.id]
    if not waivers and not accepted:
        return observation
    findings = []
    for finding in observation.findings:
        covering = [waiver for waiver in waivers if _covers(waiver, finding, target, rubric)]
        if explains_unscored(finding):
            if covering:
                note = f"The waiver at {covering[0].origin} hides findings, not a check that did not run."
                finding = replace(finding, fix_hint=f"{finding.fix_hint} {note}")
        else:
            finding = _waived(finding, covering, today)
            if finding.suppressed is None and not criterion.locked and _is_accepted(finding, criterion.bar, accepted):
                finding = replace(finding, suppressed=_BASELINED)
        findings.append(finding)
    return observation._replace(findings=tuple(findings))


def explains_unscored(finding: Finding) -> bool:
    return finding.severity == "info" and finding.id.startswith(f"{UNSCORED}.")


def _covers(waiver: Waiver, finding: Finding, target: Target, rubric: Rubric) -> bool:
    base = waiver.base or target.workspace or rubric.workspace or os.getcwd()
    in_file = target.kind != "file" and finding.file
    path = os.path.normpath(os.path.join(target.location, finding.file or "")) if in_file else target.location
    return covers(waiver.paths, relative(path, base))


def _waived(finding: Finding, waivers: Sequence[Waiver], today: str) -> Finding:
    if not waivers:
        return finding
    last = max(waivers, key=lambda waiver: waiver.expires)
    if last.expires < today:
        return replace(finding, message=f"{finding.message} (its waiver at {last.origin} expired on {last.expires})")
    return replace(finding, suppressed=Suppression("waiver", last.reason, last.expires))


def _is_accepted(finding: Finding, bar: Bar, accepted: Accepted) -> bool:
    """A measure may improve and stay hidden. If it gets worse, the finding comes back."""
    entry = accepted.get(finding.fingerprint)
    if entry is None:
        return False
    limit = entry.get("measure")
    if finding.excess is None or not isinstance(limit, int | float):
        return finding.excess is None
    # Too much was accepted, and now there is too little: that is another fault, and no improvement.
    is_two_sided = (bar.min, bar.warn_min) != (None, None) and (bar.max, bar.warn_max) != (None, None)
    return finding.excess <= limit and not (is_two_sided and finding.excess <= 0 < limit)
