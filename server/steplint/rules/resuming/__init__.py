"""Rules for a run that goes on from a checkpoint."""
