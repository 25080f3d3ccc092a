"""Look-ups on the Hugging Face Hub."""
