"""Peak GPU memory, checkpoint sizes and parameter counts of the real Trainer. It needs a GPU."""
