"""A rubric with a value of the wrong kind, wherever it is, loads or is refused. It never crashes the loader."""

import contextlib
import copy
import json

import pytest
from kit import write

from rubric_engine import RubricError, load_rubric

CHECKS = [
    {"code": "a", "each": "lines", "expression": "len(item)", "threshold": {"max": "options.n"}},
    {"code": "b", "when": "name != ''", "validator": "unique", "with": {"by": "name"}, "severity": "fail"},
]
LISTED = {"id": "a", "checks": CHECKS, "severities": {"a": "info"}, "options": {"n": {"type": "integer", "default": 3}}}
GUARDED = {"id": "b", "let": {"n": "1"}, "requires": {"expression": "n > 0"}, "expression": "True", "redact": True}
JUDGED = {"id": "c", "judge": {"checklist": {"done": "Is it?"}, "samples": 2}, "enforce_from": "2030-01-01"}
RUBRIC = {
    "name": "house",
    "extends": ["builtin:agent-skills"],
    "targets": ["skills", "agents/*.md"],
    "vars": {"owners": ["a"]},
    "stages": {"commit": ["a"]},
    "penalties": {"warn": 5},
    "let": {"lines": "body.text.splitlines()"},
    "tags": {"n": "lines"},
    "exclude": ["a/**"],
    "criteria": [LISTED, JUDGED],
    "groups": [{"name": "g", "targets": ["."], "exclude": ["b"], "criteria": [GUARDED]}],
    "overrides": [{"paths": ["c"], "criteria": [{"id": "b", "let": {"n": "2"}}, {"id": "a", "with": {"n": 4}}]}],
    "waivers": [{"criterion": "b", "paths": ["."], "reason": "Being rewritten.", "expires": "2999-01-01"}],
}


def with_one_value_replaced(data, value):
    for key in data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ():
        for replacement in (value, *with_one_value_replaced(data[key], value)):
            changed = copy.copy(data)
            changed[key] = replacement
            yield changed


def load(folder, rubric):
    (folder / "rubric.yaml").write_text(json.dumps(rubric))
    return load_rubric(folder / "rubric.yaml")


def test_a_bad_override_is_reported(tmp_path):
    overrides = [{"paths": ["c"], "criteria": [{"id": "b", "let": "2"}]}]
    with pytest.raises(RubricError, match=r"`let`.* must be a mapping"):
        load(tmp_path, RUBRIC | {"overrides": overrides})


@pytest.mark.parametrize("value", [None, 7, "x", [7], {"x": 7}], ids=repr)
def test_a_wrong_value_anywhere_is_never_a_crash(tmp_path, value):
    assert load(tmp_path, RUBRIC).groups
    for rubric in with_one_value_replaced(RUBRIC, value):
        with contextlib.suppress(RubricError):
            load(tmp_path, rubric)


def test_an_override_hides_none_of_the_errors(repo):
    criteria = "criteria: [{id: a, expression: nmae == 'x'}]\nstages: {early: [nope]}\n"
    write(repo, {"rubric.yaml": criteria + "overrides: [{paths: a, criteria: [{id: a, severity: fail}]}]\n"})
    with pytest.raises(RubricError) as refusal:
        load_rubric("rubric.yaml")
    assert "nmae" in str(refusal.value) and "nope" in str(refusal.value)
