"""The shipped suites, and what a suite's file may say."""
