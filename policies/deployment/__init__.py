"""Turns a network's action chunks into the rig's commands."""
