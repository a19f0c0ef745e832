"""Checks written in Python. `builtin/` has one module for each id; the modules beside it hold what they share."""

from rubric_engine.validators.registry import Options, validator

__all__ = ["Options", "validator"]
