"""Rebuilds a study's checkpoints from nothing, keeping each finished part in the cache."""
