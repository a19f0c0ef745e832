"""A quality gate for Agent Skills and other project folders. Only what this module exports is public."""

from rubric_engine.api import evaluate, evaluate_all, load_rubric
from rubric_engine.facts import Facts
from rubric_engine.model import (
    CriterionResult,
    Finding,
    Overall,
    Problem,
    Rubric,
    RubricRef,
    Scorecard,
    Selection,
    Suppression,
    Unscored,
    Usage,
)
from rubric_engine.model.serial import scorecard_to_json
from rubric_engine.support.errors import Diagnostic, RubricError
from rubric_engine.support.version import __version__
from rubric_engine.validators import validator

__all__ = [
    "CriterionResult",
    "Diagnostic",
    "Facts",
    "Finding",
    "Overall",
    "Problem",
    "Rubric",
    "RubricError",
    "RubricRef",
    "Scorecard",
    "Selection",
    "Suppression",
    "Unscored",
    "Usage",
    "__version__",
    "evaluate",
    "evaluate_all",
    "load_rubric",
    "scorecard_to_json",
    "validator",
]
