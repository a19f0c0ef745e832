"""Python expressions over plain data: checked at load, bounded when run, and able to explain a failure."""

from rubric_engine.expressions.check import ExpressionCheck, When
from rubric_engine.expressions.evaluator import Evaluator
from rubric_engine.expressions.syntax import Expression, ExpressionError, compile_expression, inputs_of
from rubric_engine.expressions.template import Template

__all__ = [
    "Evaluator",
    "Expression",
    "ExpressionCheck",
    "ExpressionError",
    "Template",
    "When",
    "compile_expression",
    "inputs_of",
]
