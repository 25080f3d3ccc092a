"""Joins files, facts and frameworks into runs."""
