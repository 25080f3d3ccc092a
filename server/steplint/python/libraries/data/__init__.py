"""Models of datasets, tables and arrays."""
