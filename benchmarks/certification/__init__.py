"""Tests whether a task needs force in the policy. docs/hidden-force.md describes the four checks."""
