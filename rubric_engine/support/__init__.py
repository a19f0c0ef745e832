"""Errors, bounded parsers, atomic writes and child processes: nothing here knows about rubrics."""
