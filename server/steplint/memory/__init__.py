"""What a run allocates on a GPU and writes to disk, term by term. Pure arithmetic, apart from `configs`."""
