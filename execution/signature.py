"""The types that a function of either dialect takes and gives."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import FunctionType
from xdsl.ir import Attribute, Operation

from neura.dialects.neura import payload_type


def argument_types(function: Operation) -> Sequence[Attribute]:
    return [payload_type(value.type) for value in function.regions[0].blocks[0].args]


def result_types(function: Operation) -> Sequence[Attribute]:
    type = function.properties["function_type"]
    if isinstance(type, FunctionType):
        return [payload_type(result) for result in type.outputs]
    from neura.dialects import llvm

    assert isinstance(type, llvm.LLVMFunctionType)
    return [] if isinstance(type.output, llvm.LLVMVoidType) else [type.output]
