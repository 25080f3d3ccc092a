"""Explains a total that the user saw."""
