"""Text to syntax with spans. These modules only parse."""
