"""Refuses any change that would weaken a `locked` criterion.

Each file that has one is merged as a rubric of its own, and the whole rubric must be at least as strict as that.
Results are compared, not steps, so the order of the parents cannot let a change through.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rubric_engine.loading.layer import Layer, Pointer, Problems
from rubric_engine.loading.merge import Merged, MergedMapping, merge
from rubric_engine.loading.named_files import definition_of, style_of
from rubric_engine.loading.strictness import is_same, loosenings

_HINT = "Only a higher severity or a tighter bound is allowed. Ask the owner of that rubric for anything else."

LockViolation = tuple[Pointer, str]


Lineages = Mapping[str, Sequence[Layer]]
"""For each source's key, the layers that the file would have as a rubric of its own."""


def check_locks(
    layers: Sequence[Layer], lineages: Lineages, final: Merged, outer: Merged | None, problems: Problems
) -> None:
    """Report each way in which `final`, the result of merging the layers, is weaker than a lock allows."""
    reported = set()
    for reference in (*([outer] if outer else []), *_parents(layers, lineages, outer)):
        for name, entry in reference.locked.items():
            violations = [*_violations(name, reference, final), *_new_exclusions(reference, final)]
            if reference is not outer:  # What a nested workspace leaves out, the enclosing one still scores.
                violations += _narrowed(reference, final)
            for pointer, what in violations:
                if pointer not in reported:
                    reported.add(pointer)
                    message = f"`{name}` is locked at {entry.pointer('locked').origin}, so {what}"
                    problems.errors.append(pointer.diagnostic(message, _HINT))


def _parents(layers: Sequence[Layer], lineages: Lineages, outer: Merged | None) -> Iterator[Merged]:
    """Merge each parent that has a locked criterion, without the files that extend it."""
    locks = {layer: {data["id"] for _, data in layer.entries("criteria") if data.get("locked")} for layer in layers}
    for index, layer in enumerate(layers[:-1]):
        lineage = lineages[layer.source.key]
        if any(locks.get(ancestor) for ancestor in lineage):
            yield (own := merge(lineage, Problems(), None, None))
            if locks[layer] - own.criteria.keys():  # It locks what an earlier parent defines, as that stood.
                yield merge(layers[: index + 1], Problems(), outer, None)


def _violations(name: str, reference: Merged, final: Merged) -> Iterator[LockViolation]:
    inputs = set(reference.inputs(name))
    if name in final.criteria:
        yield from _loosened(reference.criteria[name], final.criteria[name], ("threshold",) in inputs)
    for path in sorted(inputs - {("threshold",)}):
        if not is_same(_input(reference.settings, *path), _input(final.settings, *path)):
            yield final.settings.pointer(*path), f"`{'.'.join(map(str, path))}`, which it reads, cannot be changed"
    for stage, staged in reference.stages.items():
        if name in staged and name not in final.stages.get(stage, ()):
            yield final.settings.pointer("stages", stage), f"it must stay in the stage `{stage}`"
    allowed = {_identity(scoped.pointer) for scoped in (*reference.waivers, *reference.overrides)}
    for waiver in final.waivers:
        if waiver.pointer.value()["criterion"] == name and _identity(waiver.pointer) not in allowed:
            yield waiver.pointer.child("criterion"), "it cannot be waived"
    for override in final.overrides:
        if _identity(override.pointer) not in allowed:
            yield from (
                (pointer, "it cannot be overridden") for pointer, data in override.criteria() if data["id"] == name
            )


def _loosened(before: MergedMapping, after: MergedMapping, reads_threshold: bool) -> Iterator[LockViolation]:
    old, new = (definition_of(entry, Problems()) for entry in (before, after))
    for change in loosenings(old, new, reads_threshold=reads_threshold):
        yield after.pointer(*change.path), f"{change.subject} cannot be {change.verb}"


def _new_exclusions(reference: Merged, final: Merged) -> list[LockViolation]:
    allowed = {_identity(exclusion.pointer) for exclusion in reference.exclusions}
    added = [exclusion.pointer for exclusion in final.exclusions if _identity(exclusion.pointer) not in allowed]
    return [(pointer, "no target can be excluded from it") for pointer in added]


def _narrowed(reference: Merged, final: Merged) -> list[LockViolation]:
    lost = [glob for glob in targets_of(reference.settings.data) if glob not in targets_of(final.settings.data)]
    return [(final.settings.pointer("targets"), f"`targets` must still include `{lost[0]}`")] if lost else []


def targets_of(settings: Mapping[str, Any]) -> tuple[str, ...]:
    """Return a rubric's `targets`, less any that the schema has refused."""
    targets = settings.get("targets", "skills")
    return (targets,) if isinstance(targets, str) else tuple(glob for glob in targets if glob is not None)


def _input(settings: MergedMapping, key: str | int, name: str | int | None = None) -> Any:
    if key == "style":
        return style_of(settings, Problems())
    values = settings.data.get(str(key), {})
    return values if name is None else values.get(name)


def _identity(pointer: Pointer) -> tuple[object, ...]:
    return pointer.layer.source.key, pointer.path
