"""Shell text to commands."""
