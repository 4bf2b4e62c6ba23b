"""`neura compile --check`: runs a compiled program and its source, and compares the two."""

from .checker import Report, check_program

__all__ = ["Report", "check_program"]
