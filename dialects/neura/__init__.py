"""The Neura dialect: the ops of the array, from plain SSA down to a mapped dataflow graph."""

from xdsl.ir import Dialect, Operation

from ...target.ops import OPS
from .base import (
    Argument as Argument,
    ArrayOp as ArrayOp,
    Literal as Literal,
    NeuraOp as NeuraOp,
    Source as Source,
    argument_of as argument_of,
    int_attribute as int_attribute,
    producer_of as producer_of,
    source_type as source_type,
    source_value_type as source_value_type,
    string_attribute as string_attribute,
)
from .compute import (
    AssertOp as AssertOp,
    CallOp as CallOp,
    CastOp as CastOp,
    FmaxOp as FmaxOp,
    FminOp as FminOp,
    FusedOp as FusedOp,
    SelOp as SelOp,
    SextOp as SextOp,
    ZextOp as ZextOp,
    table_op,
)
from .control import (
    BranchOp as BranchOp,
    BrOp as BrOp,
    CondBrOp as CondBrOp,
    KernelOp as KernelOp,
    LaunchOp as LaunchOp,
    ReturnOp as ReturnOp,
    UndefOp as UndefOp,
    YieldOp as YieldOp,
    accelerated_ops as accelerated_ops,
    holds_array_code as holds_array_code,
    holds_kernels as holds_kernels,
    is_accelerated as is_accelerated,
    is_dataflow as is_dataflow,
)
from .dataflow import (
    CarryOp as CarryOp,
    ConstantOp as ConstantOp,
    CtrlMovOp as CtrlMovOp,
    DataflowReturnOp as DataflowReturnOp,
    DataMovOp as DataMovOp,
    ExtractPredicateOp as ExtractPredicateOp,
    FalseSteerOp as FalseSteerOp,
    ForwardingOp as ForwardingOp,
    GrantAlwaysOp as GrantAlwaysOp,
    GrantOnceOp as GrantOnceOp,
    GrantPredicateOp as GrantPredicateOp,
    InvariantOp as InvariantOp,
    MergeOp as MergeOp,
    PhiOp as PhiOp,
    PhiStartOp as PhiStartOp,
    ReserveOp as ReserveOp,
    ReturnValueOp as ReturnValueOp,
    ReturnVoidOp as ReturnVoidOp,
    TrueSteerOp as TrueSteerOp,
)
from .disjoint import (
    OVERLAP_TEST as OVERLAP_TEST,
    DisjointOp as DisjointOp,
    SeparateBuffersOp as SeparateBuffersOp,
    is_fallback as is_fallback,
)
from .heap import (
    HEAP_FUNCTIONS as HEAP_FUNCTIONS,
    FreeOp as FreeOp,
    HeapOp as HeapOp,
    MallocOp as MallocOp,
)
from .loops import (
    CounterOp as CounterOp,
    LoopControlOp as LoopControlOp,
    counter_parents as counter_parents,
    spine as spine,
)
from .memory import (
    AccessOp as AccessOp,
    AddressingOp as AddressingOp,
    AllocaOp as AllocaOp,
    GepOp as GepOp,
    LoadIndexedOp as LoadIndexedOp,
    LoadOp as LoadOp,
    MemsetOp as MemsetOp,
    OrderOp as OrderOp,
    StoreIndexedOp as StoreIndexedOp,
    StoreOp as StoreOp,
    ViewOp as ViewOp,
    access_behind as access_behind,
)
from .types import (
    TOKEN as TOKEN,
    DataType as DataType,
    TokenType as TokenType,
    element_strides as element_strides,
    payload_type as payload_type,
    predicated as predicated,
    value_type as value_type,
)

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
