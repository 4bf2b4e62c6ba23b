"""Passes, in folders by stage, and the named pipelines."""
