"""Prints how long an array's hardware takes to build, and how fast the RTL engine clocks it.

The build is timed only if it is not in the cache, so set NEURA_CACHE to an empty folder.
"""

import os
import sys
from functools import partial

from simulator_speed import CASES, seconds

from neura.driver import api
from neura.rtl.engine import model_of
from neura.target.architecture import load_array
from neura.tools import collect_rarely

REPEATS = 25
"""Times the runs that the Python engine is given."""


def row(name: str, array: str) -> str:
    """Of one whole run, with the host's code and the copies to and from the scratchpad."""
    source, buffers, few, _ = CASES[name]
    program = api.parse(source, array=array).compile(effort="low").program
    args = [*buffers, few * REPEATS]
    cycles = program.simulate(args).cycles
    taken = seconds(partial(program.simulate, args, engine="rtl"))
    return f"| {name} | {cycles:,} | {round(cycles / taken, -3):,.0f} |"


if __name__ == "__main__":
    collect_rarely()
    array = sys.argv[1] if sys.argv[1:] else "banked4x4"
    before = sum(os.times()[:4])
    model_of(load_array(array))
    print(f"{array} builds in {sum(os.times()[:4]) - before:.0f} CPU seconds\n")
    print("| Program | Cycles | Cycles a second |")
    print("|---|---:|---:|")
    for name in CASES:
        print(row(name, array), flush=True)
