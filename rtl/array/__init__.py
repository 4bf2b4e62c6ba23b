"""One CGRA as a circuit. `cgra.py` is the top, and docs/hardware.md describes its ports."""
