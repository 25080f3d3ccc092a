"""The sizes of datasets, by the conventions of `datasets`."""
