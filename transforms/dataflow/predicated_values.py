"""--leverage-predicated-value"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.ir import Operation

from ...dialects.location import error_at
from ...dialects.neura import DisjointOp, KernelOp, LaunchOp, NeuraOp, ViewOp, predicated
from ...dialects.xdsl_internals import ops_in, set_type
from ..accelerated_pass import AcceleratedPass

_LOWERINGS = {
    "affine": "--lower-affine",
    "scf": "--convert-scf-to-cf",
    "cf": "--lower-llvm-to-neura",
    "func": "--lower-llvm-to-neura",
    "llvm": "--lower-llvm-to-neura",
    "arith": "--lower-arith-to-neura",
    "math": "--lower-arith-to-neura",
    "memref": "--lower-memref-to-neura",
    "builtin": "--lower-builtin-to-neura",
}


def require_lowered(op: Operation) -> None:
    if not isinstance(op, NeuraOp) or isinstance(op, (ViewOp, DisjointOp, KernelOp, LaunchOp)):
        dialect = op.name.partition(".")[0]
        notes = [f"run {_LOWERINGS[dialect]} first"] if dialect in _LOWERINGS else []
        raise error_at(op, f"'{op.name}' is not an op of the array", *notes)


def add_predicates(unit: Operation) -> None:
    for block in unit.regions[0].blocks:
        values = [*block.args] if block.prev_block else []
        for op in ops_in(block):
            require_lowered(op)
            values += op.results
        for value in values:
            set_type(value, predicated(value.type))


@dataclass(frozen=True)
class LeveragePredicatedValue(AcceleratedPass):
    """Gives every value a predicate: `i32` becomes `!neura.data<i32, i1>`."""

    name = "leverage-predicated-value"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        add_predicates(unit)
