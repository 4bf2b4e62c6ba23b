"""Errors, limits and file handling that every layer shares."""
