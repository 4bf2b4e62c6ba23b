"""The attributes by which tuning tells the later stages how a loop is to run."""

from __future__ import annotations

from xdsl.dialects.builtin import StringAttr, UnitAttr
from xdsl.ir import Attribute, Operation

from ...analysis.loops import contains_loop, loops_around
from ...dialects.location import location_of

ORDINARY = "neura.ordinary"
"""Marks a loop that runs on the array as ordinary ops, with all that it holds."""
ON_HOST = "neura.host"
"""Marks a loop that the host runs."""
RECIPE = "neura.recipe"
"""On a tuned innermost loop, and then on its kernel: what was done to it, in words."""
ITERATIONS = "neura.iterations"
"""On a tuned innermost loop, and then on its kernel: the source's iterations in one of its own."""
RARE = "neura.rare"
"""On a loop that hardly ever runs, and then on its kernel, which is worth little effort."""
PARTS = "neura.parts"
"""On a loop of a divided task: how many parts will run the code that tuning gives it."""
HOST_REASON = "neura.host_reason"
"""On a loop that the host runs: why, in words."""
TOO_BIG = "it is too big for one configuration of the array"


def explain_host(loop: Operation, reason: str) -> None:
    """The first reason that a loop is given stays."""
    loop.attributes.setdefault(HOST_REASON, StringAttr(reason))


def run_on_host(loop: Operation, reason: str) -> None:
    loop.attributes[ON_HOST] = UnitAttr()
    explain_host(loop, reason)


def leave_allocation_to_host(allocation: Operation, even_innermost: bool = False) -> None:
    """Marks the loops around it. By default an innermost one still goes on the array."""
    for loop in loops_around(allocation):
        if even_innermost or contains_loop(loop):
            run_on_host(loop, "it allocates a buffer, which only the host can")


def varying_bound(inner: Operation) -> str:
    location = location_of(inner)
    which = f"the loop at line {location.line}" if location else "an inner loop"
    return f"a bound of {which} changes from one of its trips to the next"


def loop_marks(op: Operation) -> dict[str, Attribute]:
    """The attributes that go with a loop whichever op stands for it."""
    return {key: value for key, value in op.attributes.items() if key.startswith("neura.")}
