"""Python text to trees, with recovery from half-typed code."""
