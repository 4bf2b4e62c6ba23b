"""Runs the ops of math that are not rows of the op table."""

from neura.execution import composite

composite.register("math")
