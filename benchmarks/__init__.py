"""Suites, evaluation, statistics, reports and the command line."""
