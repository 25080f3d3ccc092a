"""The run plan panel and its picture."""
