"""Runs the ops of math that are not rows of the op table."""

from .. import composite

composite.register("math")
