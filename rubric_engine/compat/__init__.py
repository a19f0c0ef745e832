"""`skill_eval_run` and `skill_eval_all`: the Pi skill evaluator's commands, as a translation over `builtin:pi`."""

from rubric_engine.compat.commands import skill_eval_all, skill_eval_run

__all__ = ["skill_eval_all", "skill_eval_run"]
