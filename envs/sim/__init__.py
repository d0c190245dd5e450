"""The simulated rig: stepping, sensing and cameras."""
