"""Jupyter notebooks: reading their cells, and writing them back."""
