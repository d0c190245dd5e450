"""Scripted demonstrations: recording, collection and the episode store."""
