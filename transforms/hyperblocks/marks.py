"""The attributes by which tuning tells the later stages how a loop is to run."""

from __future__ import annotations

from xdsl.ir import Attribute, Operation

ORDINARY = "neura.ordinary"
"""Marks a loop that runs on the array as ordinary ops, with all that it holds."""
ON_HOST = "neura.host"
"""Marks a loop that the host runs."""
RECIPE = "neura.recipe"
"""On a tuned innermost loop, and then on its kernel: what was done to it, in words."""


def loop_marks(op: Operation) -> dict[str, Attribute]:
    """The attributes that go with a loop whichever op stands for it."""
    return {key: value for key, value in op.attributes.items() if key.startswith("neura.")}
