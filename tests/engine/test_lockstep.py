"""Targets take turns, which does not change their scorecards. One that may hold much memory does not wait."""

import pytest
from crowd import crowd, timeless
from kit import write

from rubric_engine import evaluate, evaluate_all, validator
from rubric_engine.engine import lockstep

SEEN = []
RUBRIC = "criteria: [{id: a, validator: test.seen}, {id: b, validator: test.seen}]"


@validator("test.seen")
def seen(facts, options):
    """Reads every file, and notes whose turn it was."""
    SEEN.append(facts.target.name)
    assert facts.text_files
    yield from ()


@pytest.fixture
def three(repo, monkeypatch):
    SEEN.clear()
    monkeypatch.setattr(lockstep, "_LIGHT_SECONDS", float("inf"))
    return write(crowd(repo, 3), {"rubric.yaml": RUBRIC})


def test_a_criterion_runs_on_each_target_before_the_next_does(three):
    assert [card.path for card in evaluate_all(three)] == ["s000", "s001", "s002"]
    assert SEEN == ["s000", "s001", "s002"] * 2


@pytest.mark.parametrize("files", [{"s001/big.txt": "a" * 300_000}, {f"s001/{n}.txt": "" for n in range(2600)}])
def test_a_large_target_is_finished_at_once_and_keeps_its_place(three, files):
    assert [card.path for card in evaluate_all(write(three, files))] == ["s000", "s001", "s002"]
    assert SEEN == ["s000", "s001", "s001", "s002", "s000", "s002"]


def test_a_target_that_has_taken_long_is_finished_at_once(three, monkeypatch):
    monkeypatch.setattr(lockstep, "_LIGHT_SECONDS", -1)
    assert len(list(evaluate_all(three))) == 3
    assert SEEN == ["s000", "s000", "s001", "s001", "s002", "s002"]


def test_where_code_may_run_each_scorecard_comes_when_it_is_done(three):
    assert next(evaluate_all(three, allow_exec=True)).path == "s000"
    assert SEEN == ["s000", "s000"]


def test_targets_with_different_criteria_get_the_scorecards_that_they_get_alone(repo):
    overrides = "overrides: [{paths: ['s00[15]'], criteria: [{id: name, enabled: false}, {id: links, enabled: false}]}]"
    write(crowd(repo, 30), {"rubric.yaml": f"extends: builtin:skills\n{overrides}\n"})
    cards = timeless(evaluate_all(repo))
    assert len({len(card.criteria) for card in cards}) == 2
    assert cards == timeless(evaluate(f"s{number:03}") for number in range(30))
