"""--lower-arith-to-neura"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import cf
from xdsl.ir import Operation

from neura.dialects.context import array_of
from neura.dialects.location import error_at
from neura.dialects.neura import ArrayOp, AssertOp, ConstantOp, op_class
from neura.dialects.semantics import constant_of, literal_attribute, meaning_of, signature_of
from neura.target.types import I1
from neura.transforms.accelerated_pass import AcceleratedPass
from neura.transforms.llvm.expand_math import expand_math
from neura.transforms.lowering.rewrite import Lowering, lower_ops

_ON_VECTORS = {"add": "vadd", "mul": "vmul", "fadd": "vfadd", "fmul": "vfmul"}


def lower_constant(op: Operation) -> Operation:
    result = op.results[0]
    if (payload := constant_of(result)) is None:
        raise error_at(op, f"the array has no constants of type {result.type}")
    return ConstantOp.build([literal_attribute(payload, result.type)], [result.type])


def lower_arithmetic(op: Operation) -> Operation:
    """The Neura op with the same meaning as an arithmetic op of any other dialect."""
    meaning = meaning_of(op)
    assert meaning is not None
    name, sources, result = meaning.name, list(op.operands), signature_of(op).result
    if result.lanes:
        name = _ON_VECTORS.get(name, name)
    elif name == "xor" and result == I1 and constant_of(sources[1]) == 1:
        name, sources = "not", sources[:1]
    return op_class(name).build(sources, op.result_types, kind=meaning.kind)


def arithmetic_lowering(op: Operation) -> Lowering | None:
    if op.name in ("arith.constant", "llvm.mlir.constant"):
        return lower_constant
    if isinstance(op, cf.AssertOp):
        return lambda op: AssertOp.build(op.operands, (), {"msg": op.msg})
    return lower_arithmetic if not isinstance(op, ArrayOp) and meaning_of(op) else None


@dataclass(frozen=True)
class LowerArithToNeura(AcceleratedPass):
    """Lowers arith, math and `cf.assert`. A math function with no unit of its own is expanded.

    arith.cmpi slt, %a, %b    ->    "neura.icmp"(%a, %b) <{cmpType = "slt"}>
    """

    name = "lower-arith-to-neura"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        expand_math(unit, array_of(ctx))
        lower_ops(
            unit,
            lambda op: (
                arithmetic_lowering(op) if op.dialect_name() in ("arith", "math", "cf") else None
            ),
        )
