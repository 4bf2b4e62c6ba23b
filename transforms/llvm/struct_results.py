"""Makes a function that returns a struct in registers return its scalars, one by one."""

from __future__ import annotations

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType
from xdsl.ir import SSAValue
from xdsl.rewriter import Rewriter

from ...dialects import llvm
from ...dialects.functions import RETURNS, Function, callee_of, result_types
from ...dialects.location import locate
from .emitter import Emitter, Value
from .functions import as_func
from .members import is_aggregate, take_apart


def _scalars(value: Value) -> list[SSAValue]:
    if not llvm.members_of(value.type):
        return [value.ssa]
    return [scalar for member in take_apart(value) for scalar in _scalars(member)]


def _is_called(function: Function) -> bool:
    calls = (op for op in function.get_toplevel_object().walk() if isinstance(op, llvm.CallOp))
    return any(callee_of(call) == function.sym_name.data for call in calls)


def split_struct_result(function: Function) -> Function:
    """Gives the op that stands for the function afterwards. It keeps the struct's type, so that a
    run's outcome has the same form before and after."""
    types = result_types(function)
    if not isinstance(function, llvm.FuncOp) or not any(map(is_aggregate, types)):
        return function
    ends = [op for op in function.walk() if isinstance(op, llvm.ReturnOp)]
    if not ends or _is_called(function):
        return function
    split = as_func(function, keep_settings=False)
    split.attributes[RETURNS] = types[0]
    for end in ends:
        new = locate(func.ReturnOp(*_scalars(Emitter(end).operands[0])), end)
        Rewriter.replace_op(end, new)
    split.function_type = FunctionType.from_lists(
        split.function_type.inputs.data, new.operand_types
    )
    return split
