"""The example workspace, laid out as a `.ralphy` tree in the current folder."""

import shutil

import pytest
from judge_service import service  # noqa: F401
from kit import PROJECT


@pytest.fixture
def studio(repo):
    """The workspace `lighthouse`."""
    litter = shutil.ignore_patterns("workspace-eval*", ".rubric")
    return shutil.copytree(PROJECT / "examples/video-workspace", repo / ".ralphy/workspaces/lighthouse", ignore=litter)
