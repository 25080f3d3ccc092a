"""Completion in recipes and launch commands."""
