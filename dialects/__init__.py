"""The Neura and Taskflow dialects, and what xDSL's stock dialects lack."""

from .xdsl_fast_paths import install

install()
