"""What earlier runs left behind: checkpoints, logs and saved output. Only text is read."""
