"""Gathers the ops, types and attributes of the dialect."""

# ruff: noqa: F401
# mypy: implicit-reexport

from xdsl.dialects import llvm
from xdsl.dialects.llvm import (
    LLVMArrayType,
    LLVMFunctionType,
    LLVMPointerType,
    LLVMStructType,
    LLVMVoidType,
)
from xdsl.ir import Dialect, Operation

from . import (
    aggregates,
    arithmetic,
    control,
    functions,
    globals,
    intrinsics,
    memory,
    startup,
)
from .aggregates import (
    ExtractElementOp,
    ExtractValueOp,
    InsertElementOp,
    InsertValueOp,
    ShuffleVectorOp,
    member_at,
)
from .arithmetic import (
    CompareOp,
    ConstantOp,
    FCmpOp,
    FillerOp,
    ICmpOp,
    IdentityOp,
    PoisonOp,
    SelectOp,
    UndefOp,
    ZeroOp,
    lanes_of,
    scalar_of,
    shaped_like,
)
from .attributes import ATTRIBUTES
from .base import XDSL_OPS, LLVMOp
from .control import (
    BranchOp,
    BrOp,
    CondBrOp,
    Edge,
    ReturnOp,
    SwitchOp,
    UnreachableOp,
)
from .flags import flags_of
from .functions import CallOp, FuncOp
from .globals import AddressOfOp, GlobalOp
from .intrinsics import (
    CopyOp,
    HintOp,
    MemcpyOp,
    MemmoveOp,
    MemsetOp,
    TransferOp,
    TrapOp,
)
from .layout import (
    align_of,
    bits_of,
    field_offsets,
    is_bit_packed,
    member_of,
    members_of,
    size_of,
)
from .memory import AccessOp, AllocaOp, GEPOp, LoadOp, StoreOp, split_offset
from .startup import FunctionListOp, GlobalCtorsOp
from .types import PTR, TYPES, VOID, function_type, outputs_of, struct_type

_MODULES = (aggregates, arithmetic, control, functions, globals, intrinsics, memory, startup)
OPS: dict[str, type[LLVMOp]] = {op.name: op for module in _MODULES for op in module.OPS}
_ENUMS = (llvm.FastMathAttr, llvm.FramePointerKindAttr, llvm.OverflowAttr, llvm.TailCallKindAttr)
LLVM = Dialect("llvm", list(OPS.values()), [*TYPES, *ATTRIBUTES, *_ENUMS])


def _new_op(kind: type[Operation], *_: object, **__: object) -> Operation:
    """Makes `xdsl.dialects.llvm.AddOp(a, b)` an instance of our subclass, as `Path()` gives a
    `PosixPath`. So an op that a plugin builds is no different from one that was parsed."""
    return object.__new__(OPS[kind.name] if XDSL_OPS.get(kind.name) is kind else kind)


for _name in OPS.keys() & XDSL_OPS.keys():
    XDSL_OPS[_name].__new__ = staticmethod(_new_op)  # type: ignore[method-assign,assignment]
