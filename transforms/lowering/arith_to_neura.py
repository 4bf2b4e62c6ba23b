"""--lower-arith-to-neura and --lower-builtin-to-neura"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import cf
from xdsl.dialects.builtin import UnrealizedConversionCastOp
from xdsl.ir import Operation, SSAValue

from ...dialects.context import array_of
from ...dialects.location import error_at
from ...dialects.neura import AssertOp, ConstantOp, NeuraOp, op_class
from ...dialects.semantics import (
    CONSTANT_OPS,
    constant_of,
    literal_attribute,
    meaning_of,
    signature_of,
)
from ...dialects.xdsl_internals import ops_under
from ...target.types import I1
from ..accelerated_pass import AcceleratedPass
from ..llvm.expand_math import expand_math
from ..patterns import Replace, apply_patterns, replaces

_ON_VECTORS = {"add": "vadd", "mul": "vmul", "fadd": "vfadd", "fmul": "vfmul"}


def _lower_constant(op: Operation) -> Operation:
    result = op.results[0]
    if (payload := constant_of(result)) is None:
        raise error_at(op, f"the array has no constants of type {result.type}")
    return ConstantOp.build([literal_attribute(payload, result.type)], [result.type])


def _lower_arithmetic(op: Operation) -> Operation | None:
    """The Neura op with the same meaning as a constant or arithmetic op of any other dialect."""
    if op.name in CONSTANT_OPS and not isinstance(op, NeuraOp):
        return _lower_constant(op)
    if isinstance(op, NeuraOp) or (meaning := meaning_of(op)) is None:
        return None
    name, sources, result = meaning.name, list(op.operands), signature_of(op).result
    if result.lanes:
        name = _ON_VECTORS.get(name, name)
    elif name == "xor" and result == I1 and constant_of(sources[1]) == 1:
        name, sources = "not", sources[:1]
    return op_class(name).build(sources, op.result_types, kind=meaning.kind)


ARITHMETIC = (
    Replace(cf.AssertOp, lambda op: AssertOp.build(op.operands, (), {"msg": op.msg})),
    Replace(Operation, _lower_arithmetic),
)


@replaces(UnrealizedConversionCastOp)
def _lower_cast(op: Operation) -> Operation | SSAValue:
    if len(op.operands) == 1 and op.operand_types == op.result_types:
        return op.operands[0]
    if (cast := _lower_arithmetic(op)) is None:
        source, result = (", ".join(map(str, t)) for t in (op.operand_types, op.result_types))
        raise error_at(op, f"the array has no cast from {source} to {result}")
    return cast


@dataclass(frozen=True)
class LowerArithToNeura(AcceleratedPass):
    """Lowers arith, math and `cf.assert`. A math function with no unit of its own is expanded.

    arith.cmpi slt, %a, %b    ->    "neura.icmp"(%a, %b) <{cmpType = "slt"}>
    """

    name = "lower-arith-to-neura"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        expand_math(unit, array_of(ctx))
        own = [op for op in ops_under(unit) if op.dialect_name() in ("arith", "math", "cf")]
        apply_patterns(unit, *ARITHMETIC, ops=own)


@dataclass(frozen=True)
class LowerBuiltinToNeura(AcceleratedPass):
    """Lowers the casts between index and integers that --convert-cf-to-llvm leaves.

    unrealized_conversion_cast %i : index to i64
      ->  "neura.cast"(%i) <{cast_type = "index_to_int"}>
    """

    name = "lower-builtin-to-neura"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        apply_patterns(unit, _lower_cast)
