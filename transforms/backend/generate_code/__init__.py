"""Turns mapped graphs into instruction files."""
