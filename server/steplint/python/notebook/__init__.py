"""Cells, magics and saved outputs."""
