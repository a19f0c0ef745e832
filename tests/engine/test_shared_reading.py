"""A workspace's frontmatter is read about once, however many processes need it."""

import json
import os
from collections import Counter

import pytest
from crowd import crowd, finished, results, said
from kit import git, skill, write

from rubric_engine import evaluate_all
from rubric_engine.engine.shared_reading import PortionRequest, Readings
from rubric_engine.facts import Facts, document
from rubric_engine.facts.target import View
from rubric_engine.facts.workspace import Workspace
from rubric_engine.model import Target

COUNT = 400
# Forked workers inherit this. Each notes the rivals that it reads, and the first to read the one named in DIE dies.
WATCHED = """
import os, signal
from rubric_engine.facts.workspace import Peer
read = Peer.read
def watched(peer):
    with open(os.environ["LOG"], "a") as log:
        print(peer.target.location, file=log)
    if peer.name == os.environ.get("DIE") and not os.path.exists(os.environ["LOG"] + ".died"):
        os.mkdir(os.environ["LOG"] + ".died")
        os.kill(os.getpid(), signal.SIGKILL)
    return read(peer)
Peer.read = watched
"""
only_with_fork = pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="workers are forked only on Linux")


def check(tmp_path, *flags, **env):
    log = tmp_path / "log"
    log.write_text("")
    arguments = "check", "--format=json", "--only=overlap", "--only=unique-name", *flags
    _, out, _ = finished(*arguments, before=WATCHED, env={"LOG": str(log), **env})
    return results(json.loads(out)), Counter(log.read_text().splitlines())


@pytest.fixture
def twins(repo):
    """Many skills, of which the first and the last are too alike."""
    description = "Converts scanned invoices to spreadsheets. Use when bookkeeping."
    names = "s000", f"s{COUNT - 1}"
    return write(crowd(repo, COUNT), {f"{name}/SKILL.md": skill(name=name, description=description) for name in names})


@only_with_fork
def test_workers_share_the_reading(twins, tmp_path):
    expected, _ = check(tmp_path, "--jobs=1")
    found, reads = check(tmp_path, "--jobs=2")
    assert found == expected and f"`s{COUNT - 1}`" in said(found["s000"]["overlap"])
    assert len(reads) == COUNT and reads.total() < 2 * COUNT


@only_with_fork
def test_a_worker_that_dies_while_reading_loses_nothing(twins, tmp_path):
    assert check(tmp_path, "--jobs=2", DIE="s123")[0] == check(tmp_path, "--jobs=1")[0]
    assert (tmp_path / "log.died").exists()


def test_each_workspace_and_each_base_keeps_its_own_rivals(repo, tmp_path):
    for team in ("a", "b"):
        write(crowd(repo / team, 60), {"rubric.yaml": "extends: builtin:skills"})
    git(repo, "add", ".")
    git(repo, "commit", "-m", "Add the skills")
    write(repo, {"b/s059/SKILL.md": (repo / "b/s000/SKILL.md").read_text().replace("s000", "s059")})
    found, _ = check(tmp_path, "--jobs=3", "--since=HEAD")
    assert found == check(tmp_path, "--jobs=1", "--since=HEAD")[0]
    assert list(found) == ["b/s000", "b/s001", "b/s059"]


def test_a_portion_is_handed_out_again_only_after_all_the_others():
    readings = Readings()
    assert [readings.answer(PortionRequest(0, 3, None, {})) for _ in range(2)] == [0, 1]
    assert readings.answer(PortionRequest(0, 3, 1, {"b": None})) == 2
    assert readings.answer(PortionRequest(0, 3, 2, {"c": None})) == 0
    for _ in range(2):
        assert readings.answer(PortionRequest(0, 3, 0, {"a": None})) == {"a": None, "b": None, "c": None}
    assert readings.answer(PortionRequest(1, 3, None, {})) == 0


def test_frontmatter_that_was_parsed_for_rivals_is_not_parsed_again(repo, monkeypatch):
    parsed, read = Counter(), document.read_frontmatter
    monkeypatch.setattr(document, "read_frontmatter", lambda text: parsed.update([text]) or read(text))
    assert len(list(evaluate_all(crowd(repo, 60)))) == len(parsed) == 60
    assert set(list(parsed.values())[24:]) == {1}  # The first few are opened before anything asks for rivals.


@pytest.mark.parametrize(
    ("before", "after"),
    [("---\nname: a\n---\n", "---\nname: b\n---\n"), ("---\nname: a\n---", "---\nname: a\n---x: 1\n---\n")],
)
def test_frontmatter_that_has_changed_since_is_parsed_again(repo, before, after):
    target = Target(".", "skill", str(write(repo, {"SKILL.md": before})), "SKILL.md")
    workspace = Workspace(repo, lambda: [target])
    assert [entry.name for entry in workspace.entries.values()] == ["a"]
    write(repo, {"SKILL.md": after})
    assert Facts(target, view=View(workspace)).frontmatter == Facts(target).frontmatter != {"name": "a"}
