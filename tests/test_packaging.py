"""A wheel, built from the source distribution as an installer would build it, is whole."""

import json
import os
import site
import subprocess
import sys
import zipfile

import pytest
from kit import PROJECT, git, skill, write

pytestmark = pytest.mark.skipif(not (PROJECT / ".git").exists(), reason="needs a git checkout")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, PROJECT]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    with zipfile.ZipFile(*folder.glob("*.whl")) as archive:
        yield archive


def test_it_carries_every_tracked_file_and_nothing_outside_the_package(wheel):
    tracked = git(PROJECT, "ls-files", "rubric_engine", "rubrics", "schemas").split("\n")
    wanted = {path if path.startswith("rubric_engine/") else f"rubric_engine/_data/{path}" for path in tracked}
    carried = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert "rubric_engine/_data/rubrics/skills.yaml" in wanted
    assert wanted - carried == set()
    assert [name for name in carried if not name.startswith("rubric_engine/") or name.endswith(".pyc")] == []


def test_its_commands_run_outside_the_checkout(wheel, repo):
    installed = repo.parent / "installed"
    wheel.extractall(installed)
    write(repo, {"meal-plan/SKILL.md": skill(), "rubric.yaml": "extends: builtin:skills\n"})
    # -S leaves out the .pth file of an editable install, so that only the wheel can supply the package.
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(installed), *site.getsitepackages()])}
    launcher = f"""
import importlib.metadata, sys, rubric_engine
assert rubric_engine.__file__.startswith({str(installed)!r})
sys.exit(importlib.metadata.distribution("rubric-engine").entry_points[sys.argv.pop(1)].load()())
"""

    def run(*words):
        command = [sys.executable, "-S", "-c", launcher, *words]
        done = subprocess.run(command, env=env, capture_output=True, encoding="utf-8", timeout=120, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert json.loads(run("rubric", "check", "--format", "json", "-o", "r.html"))["summary"]["ship"] == 1
    assert "meal-plan" in (repo / "r.html").read_text(encoding="utf-8")
    assert "--json-output" in run("skill_eval_run", "--help")
    assert "skill_eval_all" in run("skill_eval_all", "--help")
