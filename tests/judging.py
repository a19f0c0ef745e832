"""What the judge's tests share: a workspace with judge criteria, and a run of it."""

import json

from kit import skill, write
from videos import make_video

import rubric_engine

TONE = {"id": "tone", "severity": "fail", "judge": "Is the tone plain?"}
PACE = {"id": "pace", "severity": "fail", "judge": "Does it move along?"}


def workspace(root, *criteria, **keys):
    """A rubric whose targets are the folders of `work`, with one skill there: work/meal-plan."""
    rubric = {"targets": ["work/*"], "criteria": criteria or [TONE], **keys}
    return write(root, {"rubric.yaml": json.dumps(rubric), "work/meal-plan/SKILL.md": skill()})


def clip(root, **options):
    """The render of a second target, work/clip."""
    return make_video(root / "work/clip/render/final.mp4", **options)


def judged(target="meal-plan", **options):
    return rubric_engine.evaluate(f"work/{target}", **{"judge": not options.get("replay")} | options)


def cause(result, reason="error"):
    """Why a criterion is unscored, which must not count against the target."""
    assert (result.verdict, result.reason, result.score) == ("na", reason, None), result
    (finding,) = result.findings
    assert finding.severity == "info"
    assert finding.fix_hint
    return finding.message


def recordings(root):
    return sorted(root.glob(".rubric/judgements/*"))
