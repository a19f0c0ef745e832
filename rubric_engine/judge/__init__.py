"""Asking a model what code cannot decide. Only `check` is imported until a run switches the judge on."""
