"""Tells mypy and editors that these folders are one package, which installs as `neura`."""
