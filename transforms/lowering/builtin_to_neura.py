"""--lower-builtin-to-neura"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.ir import Operation, SSAValue

from neura.dialects.location import error_at
from neura.dialects.semantics import meaning_of
from neura.transforms.accelerated_pass import AcceleratedPass
from neura.transforms.lowering.arith_to_neura import lower_arithmetic
from neura.transforms.lowering.rewrite import by_name, lower_ops


def _lower_cast(op: Operation) -> Operation | SSAValue:
    if len(op.operands) == 1 and op.operand_types == op.result_types:
        return op.operands[0]
    if meaning_of(op) is None:
        source, result = (", ".join(map(str, t)) for t in (op.operand_types, op.result_types))
        raise error_at(op, f"the array has no cast from {source} to {result}")
    return lower_arithmetic(op)


@dataclass(frozen=True)
class LowerBuiltinToNeura(AcceleratedPass):
    """Lowers the casts between index and integers that --convert-cf-to-llvm leaves.

    unrealized_conversion_cast %i : index to i64
      ->  "neura.cast"(%i) <{cast_type = "index_to_int"}>
    """

    name = "lower-builtin-to-neura"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        lower_ops(unit, by_name({"builtin.unrealized_conversion_cast": _lower_cast}))
