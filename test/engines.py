"""Runs a program on both engines, which have to agree on everything that can be observed."""

from collections.abc import Callable
from typing import Any
from unittest.mock import patch

from neura.execution.data import Outcome
from neura.execution.memory import address_in
from neura.execution.simulator import Simulation
from neura.support.errors import NeuraError


def _observed(machine: Simulation, *call: Any) -> tuple[Outcome | NeuraError, dict[str, Any]]:
    try:
        ending: Outcome | NeuraError = machine.run(*call)
        seen = {"outcome": ending.to_json()}
    except NeuraError as error:
        ending, seen = error, {"error": str(error)}
    memory = machine.memory
    # JSON has only one NaN, but memory has the bits.
    seen["memory"] = [bytes(memory.contents(address_in(number, 0))) for number in memory.numbers]
    seen["fired"] = {name: machine.fired(name) for name in machine.launched}
    return ending, seen | {"clock": machine.clock, "firings": machine.firings}


def on_both_engines(make: Callable[..., Simulation], *call: Any, switch_at: int = 3) -> Outcome:
    """The outcome of `make(engine=...).run(*call)`, or its error. A third run changes from one
    engine to the other after `switch_at` laps of each kernel."""
    ending, wanted = _observed(make(engine="python"), *call)
    _, native = _observed(make(engine="native"), *call)
    with patch("neura.execution.kernel.laps_to_repay", lambda circuit: switch_at):
        _, mixed = _observed(make(engine=None), *call)
    for name, seen in {"the native engine": native, "a change of engine": mixed}.items():
        for key in wanted.keys() | seen.keys():
            got, due = seen.get(key), wanted.get(key)
            assert got == due, f"with {name}, the {key} is {got}, not {due}"
    if isinstance(ending, NeuraError):
        raise ending
    return ending
