"""The Neura dialect: the ops of the array, from plain SSA down to a mapped dataflow graph."""

from xdsl.ir import Dialect, Operation

from neura.dialects.neura.base import (
    Argument,
    ArrayOp,
    Literal,
    NeuraOp,
    Source,
    argument_of,
    int_attribute,
    producer_of,
    source_type,
    source_value_type,
    string_attribute,
)
from neura.dialects.neura.compute import (
    AssertOp,
    CallOp,
    CastOp,
    FmaxOp,
    FminOp,
    FusedOp,
    SelOp,
    SextOp,
    ZextOp,
    table_op,
)
from neura.dialects.neura.control import (
    BranchOp,
    BrOp,
    CondBrOp,
    KernelOp,
    LaunchOp,
    ReturnOp,
    UndefOp,
    YieldOp,
    accelerated_ops,
    is_accelerated,
    is_dataflow,
)
from neura.dialects.neura.dataflow import (
    CarryOp,
    ConstantOp,
    CtrlMovOp,
    DataflowReturnOp,
    DataMovOp,
    ExtractPredicateOp,
    FalseSteerOp,
    ForwardingOp,
    GrantAlwaysOp,
    GrantOnceOp,
    GrantPredicateOp,
    InvariantOp,
    MergeOp,
    PhiOp,
    PhiStartOp,
    ReserveOp,
    ReturnValueOp,
    ReturnVoidOp,
    TrueSteerOp,
)
from neura.dialects.neura.loops import CounterOp, LoopControlOp, counter_parents, spine
from neura.dialects.neura.memory import (
    AccessOp,
    AddressingOp,
    AllocaOp,
    GepOp,
    LoadIndexedOp,
    LoadOp,
    MemsetOp,
    OrderOp,
    StoreIndexedOp,
    StoreOp,
    ViewOp,
    access_behind,
)
from neura.dialects.neura.types import (
    TOKEN,
    DataType,
    TokenType,
    element_strides,
    payload_type,
    predicated,
    value_type,
)
from neura.target.ops import OPS

__all__ = [
    "TOKEN",
    "AccessOp",
    "AddressingOp",
    "AllocaOp",
    "Argument",
    "ArrayOp",
    "AssertOp",
    "BrOp",
    "BranchOp",
    "CallOp",
    "CarryOp",
    "CastOp",
    "CondBrOp",
    "ConstantOp",
    "CounterOp",
    "CtrlMovOp",
    "DataMovOp",
    "DataType",
    "DataflowReturnOp",
    "ExtractPredicateOp",
    "FalseSteerOp",
    "FmaxOp",
    "FminOp",
    "ForwardingOp",
    "FusedOp",
    "GepOp",
    "GrantAlwaysOp",
    "GrantOnceOp",
    "GrantPredicateOp",
    "InvariantOp",
    "KernelOp",
    "LaunchOp",
    "Literal",
    "LoadIndexedOp",
    "LoadOp",
    "LoopControlOp",
    "MemsetOp",
    "MergeOp",
    "Neura",
    "NeuraOp",
    "OrderOp",
    "PhiOp",
    "PhiStartOp",
    "ReserveOp",
    "ReturnOp",
    "ReturnValueOp",
    "ReturnVoidOp",
    "SelOp",
    "SextOp",
    "Source",
    "StoreIndexedOp",
    "StoreOp",
    "TokenType",
    "TrueSteerOp",
    "UndefOp",
    "ViewOp",
    "YieldOp",
    "ZextOp",
    "accelerated_ops",
    "access_behind",
    "argument_of",
    "counter_parents",
    "element_strides",
    "int_attribute",
    "is_accelerated",
    "is_dataflow",
    "make_dialect",
    "op_class",
    "payload_type",
    "predicated",
    "producer_of",
    "source_type",
    "source_value_type",
    "spine",
    "string_attribute",
    "value_type",
]

_WRITTEN: dict[str, type[Operation]] = {
    op.name: op
    for op in list(globals().values())
    if isinstance(op, type) and issubclass(op, Operation) and "name" in vars(op)
}


def op_class(name: str) -> type[ArrayOp]:
    """The class of the op that the op table calls `name`."""
    found = _WRITTEN.get(f"neura.{name}")
    return found if found and issubclass(found, ArrayOp) else table_op(name)


def make_dialect() -> Dialect:
    """The dialect with every op that the op table holds now, plugins' included."""
    ops = _WRITTEN | {f"neura.{name}": op_class(name) for name in OPS}
    return Dialect("neura", list(ops.values()), [DataType, TokenType])


Neura = make_dialect()
