"""A quality gate for Agent Skills and other project folders."""
