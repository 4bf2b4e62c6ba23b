"""Chooses how each loop nest runs: which loops are swapped, unrolled, jammed or left to the host."""
