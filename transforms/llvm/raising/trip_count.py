"""Evaluates a loop's trip count by running its control, where that depends on constants alone.

LLVM's scalar evolution calls this computing the exit count exhaustively. It is needed because
clang leaves no plain comparison in a loop of two trips, and often tests a mask of the index.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TypeAlias

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import OpResult, SSAValue

from ....analysis.cfg import NaturalLoop, incoming
from ....dialects.semantics import constant_of, evaluator_of
from ....target.arithmetic import Trap

_MOST_TRIPS = 1024
_MOST_DEPTH = 8

Known: TypeAlias = dict[SSAValue, int | None]


def evaluate_trip_count(
    loop: NaturalLoop, starts: Sequence[SSAValue], test: SSAValue, stays_if: bool
) -> list[Known] | None:
    """The header's arguments in each iteration, the one that leaves included. None if unknown."""
    latches = [values for block, values in incoming(loop.header) if block in loop.blocks]
    function_of = cache(evaluator_of)

    def number(value: SSAValue, known: Known, depth: int = _MOST_DEPTH) -> int | None:
        if value in known:
            return known[value]
        if not (depth and isinstance(value, OpResult) and isinstance(value.type, IntegerType)):
            return None
        found = constant_of(value)
        if found is None:
            sources = [number(operand, known, depth - 1) for operand in value.op.operands]
            compute = None if None in sources else function_of(value.op)
            found = compute(*sources) if compute else None
        known[value] = found
        return known[value]

    def bound_to(values: Sequence[SSAValue], known: Known) -> Known:
        return {a: number(v, known) for a, v in zip(loop.header.args, values, strict=True)}

    try:
        history = [bound_to(starts, {})]
        while len(latches) == 1 and len(history) <= _MOST_TRIPS:
            if (outcome := number(test, known := dict(history[-1]))) is None:
                break
            if bool(outcome) != stays_if:
                return history
            history.append(bound_to(latches[0], known))
    except Trap:
        pass
    return None
