"""The `llvm` dialect as MLIR 20 prints it, as far as loop kernels use it.

xDSL's own lacks most intrinsics, `switch` and the metadata of `mlir-translate --import-llvm`, and
prints other ops differently from MLIR.
"""

from xdsl.ir import Dialect

from neura.dialects.llvm import (
    aggregates,
    arithmetic,
    control,
    functions,
    globals,
    intrinsics,
    memory,
    startup,
)
from neura.dialects.llvm.aggregates import (
    ExtractElementOp,
    ExtractValueOp,
    InsertElementOp,
    InsertValueOp,
    ShuffleVectorOp,
    member_at,
)
from neura.dialects.llvm.arithmetic import (
    CastOp,
    CompareOp,
    ConstantOp,
    FCmpOp,
    FreezeOp,
    ICmpOp,
    PoisonOp,
    SelectOp,
    UndefOp,
    ZeroOp,
    lanes_of,
    scalar_of,
    shaped_like,
)
from neura.dialects.llvm.attributes import ATTRIBUTES
from neura.dialects.llvm.base import LLVMOp, flags_of
from neura.dialects.llvm.control import (
    BranchOp,
    BrOp,
    CondBrOp,
    Edge,
    ReturnOp,
    SwitchOp,
    UnreachableOp,
)
from neura.dialects.llvm.functions import CallOp, FuncOp
from neura.dialects.llvm.globals import AddressOfOp, GlobalOp
from neura.dialects.llvm.intrinsics import (
    CopyOp,
    HintOp,
    MemcpyOp,
    MemmoveOp,
    MemsetOp,
    StackOp,
    TransferOp,
    TrapOp,
)
from neura.dialects.llvm.layout import (
    align_of,
    bits_of,
    field_offsets,
    is_bit_packed,
    member_of,
    size_of,
)
from neura.dialects.llvm.memory import AccessOp, AllocaOp, GEPOp, LoadOp, StoreOp
from neura.dialects.llvm.startup import FunctionListOp, GlobalCtorsOp
from neura.dialects.llvm.types import (
    PTR,
    TYPES,
    VOID,
    LLVMArrayType,
    LLVMFunctionType,
    LLVMPointerType,
    LLVMStructType,
    LLVMVoidType,
)

_MODULES = (aggregates, arithmetic, control, functions, globals, intrinsics, memory, startup)
OPS: dict[str, type[LLVMOp]] = {op.name: op for module in _MODULES for op in module.OPS}
LLVM = Dialect("llvm", list(OPS.values()), [*TYPES, *ATTRIBUTES])

__all__ = [
    "LLVM",
    "OPS",
    "PTR",
    "VOID",
    "AccessOp",
    "AddressOfOp",
    "AllocaOp",
    "BrOp",
    "BranchOp",
    "CallOp",
    "CastOp",
    "CompareOp",
    "CondBrOp",
    "ConstantOp",
    "CopyOp",
    "Edge",
    "ExtractElementOp",
    "ExtractValueOp",
    "FCmpOp",
    "FreezeOp",
    "FuncOp",
    "FunctionListOp",
    "GEPOp",
    "GlobalCtorsOp",
    "GlobalOp",
    "HintOp",
    "ICmpOp",
    "InsertElementOp",
    "InsertValueOp",
    "LLVMArrayType",
    "LLVMFunctionType",
    "LLVMOp",
    "LLVMPointerType",
    "LLVMStructType",
    "LLVMVoidType",
    "LoadOp",
    "MemcpyOp",
    "MemmoveOp",
    "MemsetOp",
    "PoisonOp",
    "ReturnOp",
    "SelectOp",
    "ShuffleVectorOp",
    "StackOp",
    "StoreOp",
    "SwitchOp",
    "TransferOp",
    "TrapOp",
    "UndefOp",
    "UnreachableOp",
    "ZeroOp",
    "align_of",
    "bits_of",
    "field_offsets",
    "flags_of",
    "is_bit_packed",
    "lanes_of",
    "member_at",
    "member_of",
    "scalar_of",
    "shaped_like",
    "size_of",
]
