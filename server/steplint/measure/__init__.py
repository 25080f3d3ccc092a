"""Measuring a run: the probe, the lock file, and whether a measurement still holds."""
