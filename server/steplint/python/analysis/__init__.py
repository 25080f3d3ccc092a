"""What can be told of code from its syntax alone."""
