"""The frozen values that every layer shares. `model.serial` owns their JSON shape."""

from rubric_engine.model.checks import Check, Observation, Outcome, Problem, Subject, Unscored
from rubric_engine.model.results import (
    CriterionResult,
    Finding,
    Overall,
    Report,
    RubricRef,
    Scorecard,
    Selection,
    Summary,
    Suppression,
    Usage,
)
from rubric_engine.model.rubric import Bar, Criterion, Example, Origin, Override, Rubric, Waiver
from rubric_engine.model.run import Settings, SkillEntry, Target
from rubric_engine.model.words import (
    SEVERITY_RANK,
    VERDICTS,
    CheckKind,
    CriterionVerdict,
    Reason,
    Severity,
    TargetKind,
    Verdict,
)

__all__ = [
    "SEVERITY_RANK",
    "VERDICTS",
    "Bar",
    "Check",
    "CheckKind",
    "Criterion",
    "CriterionResult",
    "CriterionVerdict",
    "Example",
    "Finding",
    "Observation",
    "Origin",
    "Outcome",
    "Overall",
    "Override",
    "Problem",
    "Reason",
    "Report",
    "Rubric",
    "RubricRef",
    "Scorecard",
    "Selection",
    "Settings",
    "Severity",
    "SkillEntry",
    "Subject",
    "Summary",
    "Suppression",
    "Target",
    "TargetKind",
    "Unscored",
    "Usage",
    "Verdict",
    "Waiver",
]
