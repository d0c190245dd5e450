"""Compiled control laws that every rig shares."""
