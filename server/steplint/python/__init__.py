"""An abstract interpreter for Python: it follows what code would do, and runs none of it."""
