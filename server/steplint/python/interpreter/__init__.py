"""Follows statements and expressions. It names no library."""
