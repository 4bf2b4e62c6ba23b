"""The Python API, which the commands call."""
