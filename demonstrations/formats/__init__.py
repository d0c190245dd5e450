"""Other projects' dataset formats."""
