"""The Trainer of transformers, which the other frameworks build on."""
