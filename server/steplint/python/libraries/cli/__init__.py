"""Models of command-line parsers."""
