"""Libraries whose classes derive from the Trainer's, and whose defaults and loops steplint has not read."""
