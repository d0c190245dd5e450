"""The one trainer, and the samples and batches that it learns from."""
