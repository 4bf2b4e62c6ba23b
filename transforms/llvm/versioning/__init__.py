"""The parts of --version-on-overlap."""
