"""sentence-transformers."""
