"""Resuming the plain Trainer from a checkpoint that it wrote itself."""
