"""Abstract values, and the heap that holds their mutable state."""
