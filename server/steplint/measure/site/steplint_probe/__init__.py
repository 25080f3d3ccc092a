"""Lets a training script run up to its first step, and reports what its Trainer holds."""
