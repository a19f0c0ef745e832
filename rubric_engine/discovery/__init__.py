"""Finding targets and workspaces on disk. Nothing here reads a rubric."""
