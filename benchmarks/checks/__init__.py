"""Checks that a task conforms, and that a policy has not regressed."""
