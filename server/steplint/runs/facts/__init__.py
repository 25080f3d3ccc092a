"""Comments and settings, and which source of a fact wins."""
