"""`neura compile --check`: runs a compiled program and its source, and compares the two."""

from neura.driver.check.checker import Report, check_program

__all__ = ["Report", "check_program"]
