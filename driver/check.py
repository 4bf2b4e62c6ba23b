"""Compares a compiled program with its source by running both."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from neura.dialects.functions import callee_of, functions_of
from neura.dialects.llvm import flags_of
from neura.dialects.semantics import meaning_of
from neura.driver.program import Program
from neura.execution.comparison import ROUNDING_TOLERANCE, difference
from neura.execution.interpreter import interpret
from neura.target.special import SPECIAL_FUNCTIONS


def _may_round_otherwise(source: ModuleOp) -> bool:
    """Whether the source has a math function, which may be expanded, or allows reassociation."""
    defined = functions_of(source)

    def is_inexact(op: Operation) -> bool:
        if meaning := meaning_of(op):
            return meaning.name in SPECIAL_FUNCTIONS or bool({"reassoc", "fast"} & flags_of(op))
        return (callee := callee_of(op)) is not None and callee not in defined

    return any(map(is_inexact, source.walk()))


def check_program(
    source: ModuleOp, program: Program, args: Sequence[Any], fast_math: bool = False
) -> tuple[int | None, str | None]:
    """The simulated cycles, and the first difference in words. Results must match bit for bit
    unless rounding may rightly differ."""
    wanted, got = interpret(source, args, program.function), program.simulate(args)
    tolerance = ROUNDING_TOLERANCE if fast_math or _may_round_otherwise(source) else 0.0
    return got.cycles, difference(got, wanted, tolerance)
