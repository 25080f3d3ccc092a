"""What the Trainer does with a run's inputs, by release. Pure arithmetic."""
