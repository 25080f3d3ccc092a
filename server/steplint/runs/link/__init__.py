"""Joins commands with the scripts and configs that they name."""
