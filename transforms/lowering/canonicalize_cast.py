"""--canonicalize-cast"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import IndexType, IntegerAttr, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects.neura import (
    ArrayOp,
    CastOp,
    DataType,
    NeuraOp,
    SextOp,
    ZextOp,
    payload_type,
    predicated,
)
from ...dialects.semantics import signature_of
from ...dialects.xdsl_internals import ops_in, set_type
from ..accelerated_pass import AcceleratedPass
from ..patterns import apply_patterns, replaces

_INTEGER_CASTS = ("index_to_int", "int_to_index", "extsi", "extui")


def _as_i64(source: SSAValue | Attribute) -> SSAValue | Attribute:
    if isinstance(source, IntegerAttr) and isinstance(source.type, IndexType):
        return IntegerAttr(source.value.data, i64)
    return source


def _index_to_i64(unit: Operation) -> None:
    """The unit's own arguments keep their types, which are its interface."""
    for block in unit.regions[0].blocks:
        ops = ops_in(block)
        results = [result for op in ops if not op.regions for result in op.results]
        for value in [*(block.args if block.prev_block else ()), *results]:
            if isinstance(payload_type(value.type), IndexType) and _is_retypable(value):
                set_type(value, predicated(i64) if isinstance(value.type, DataType) else i64)
        for op in ops:
            if isinstance(op, ArrayOp) and (old := op.sources) != (new := [*map(_as_i64, old)]):
                op.sources = new


def _is_retypable(value: SSAValue) -> bool:
    """Whether only Neura ops give and use the value. Others would not verify with a new type."""
    ops = [use.operation for use in value.uses]
    ops += [value.owner] if isinstance(value.owner, Operation) else []
    return all(isinstance(op, NeuraOp) for op in ops)


@replaces(CastOp)
def _plain_cast(op: CastOp) -> Operation | SSAValue | None:
    if op.kind not in _INTEGER_CASTS or not op.operands or not _is_retypable(op.result):
        return None
    (source,), result, _ = signature_of(op)
    if source == result:
        return op.operands[0]
    if source.bits > result.bits:
        return CastOp.build(op.sources, op.result_types, kind="trunc")
    return (ZextOp if op.kind == "extui" else SextOp).build(op.sources, op.result_types)


@dataclass(frozen=True)
class CanonicalizeCast(AcceleratedPass):
    """Makes `index` i64, so that its casts vanish or become a plain `sext` or `trunc`.

    %i = cast %x "int_to_index" : i64 -> index; add %i, %j    ->    add %x, %j
    """

    name = "canonicalize-cast"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        _index_to_i64(unit)
        apply_patterns(unit, _plain_cast)
