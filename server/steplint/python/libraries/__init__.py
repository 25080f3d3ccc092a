"""What library calls do, one module a library. `registry` finds them by dotted name."""
