"""Scorecards kept in a project's folder: saving them append-only, and reading them back."""
