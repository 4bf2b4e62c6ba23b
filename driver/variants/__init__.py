"""Chooses how each nest runs: which loops are swapped, unrolled, jammed or left to the host."""
