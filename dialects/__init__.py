"""The Neura and Taskflow dialects, and what xDSL's stock dialects lack."""
