"""The files that are analysed together: their cache and their index."""
