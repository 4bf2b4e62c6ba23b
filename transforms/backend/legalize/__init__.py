"""Rewrites a graph until each op fits the instruction word of its array."""
