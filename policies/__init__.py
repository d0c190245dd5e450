"""Learned policies, with one trainer, one sampler and one checkpoint format."""
