"""YAML, JSON and TOML text to one kind of tree."""
