"""Runs a program at any stage, from source to mapped, bit-exactly."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from neura.dialects.functions import Function, select_function
from neura.dialects.location import error_at
from neura.execution.call import Call
from neura.execution.data import Input, Outcome
from neura.execution.machine import Machine
from neura.support.limits import DEFAULT_MAX_STEPS
from neura.target.arithmetic import Trap


def interpret(
    module: ModuleOp,
    args: Input | Sequence[Any] = (),
    function: str | None = None,
    max_steps: int = DEFAULT_MAX_STEPS,
) -> Outcome:
    """Calls a function of `module` on `args`, which are as in an input file and stay unchanged."""
    return run_function(Machine(module, max_steps), select_function(module, function), args)


def run_function(machine: Machine, function: Function, args: Input | Sequence[Any]) -> Outcome:
    try:
        call = Call(machine, function, Input.of(args))
        return call.outcome(machine.call(function, call.arguments.payloads))
    except Trap as trap:
        raise error_at(function, str(trap)) from None
    except RecursionError:
        raise error_at(function, "the program's calls nest too deeply") from None
