"""Runs policies on seeded episodes, and turns the records into results."""
