"""Exhaustive inlining: the array has no call stack."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, UnitAttr, i32, i64
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import llvm
from ...dialects.functions import (
    Function,
    argument_attributes,
    by_value_types,
    callee_of,
    callees_of,
    check_call,
    demangle,
    functions_of,
    reachable,
    result_types,
    set_argument_attributes,
)
from ...dialects.llvm.library import library_function
from ...dialects.llvm.understood import refuse_unknown
from ...dialects.location import error_at, locate
from ...dialects.semantics import constant_of
from ...support.limits import MAX_OPS
from ...target.array import Array
from ..editing import redirect, terminator
from .blocks import bind_arguments, jump, open_gap
from .emitter import Emitter


def inline_calls(unit: Operation, array: Array) -> None:
    """Inlines each call of a function with a body, in the module or in our C library, unless the
    array has a unit for it."""
    calls = _calls_in(unit)
    module = unit.get_toplevel_object()
    if not calls or not isinstance(module, ModuleOp):
        return
    functions = functions_of(module)
    _check_growth(calls, functions)
    checked = set[Function]()
    while calls:
        call = calls.pop()  # last first, so that splitting a block after it moves few ops
        name = callee_of(call) or ""
        callee = functions.get(name) or library_function(name, call)
        if callee is None:
            continue
        if callee not in checked:
            refuse_unknown(callee)
            checked.add(callee)
        if name not in functions or not runs_on_unit(callee, array):
            calls += _inline(call, callee, unit)


def copy_own_arguments(unit: Operation) -> None:
    """Gives a function the copies that its `byval` arguments promise it. The host makes none."""
    for number, type in by_value_types(unit).items():
        assert isinstance(unit, Function)
        entry, attributes = unit.body.blocks[0], dict(argument_attributes(unit, number))
        del attributes["llvm.byval"]
        if "llvm.readonly" in attributes:  # no copy is needed, if nothing else writes the original
            attributes["llvm.noalias"] = UnitAttr()
        else:
            assert entry.first_op is not None
            uses = list(entry.args[number].uses)
            redirect(uses, _copy(entry.args[number], type, entry.first_op, unit))
        set_argument_attributes(unit, number, attributes)


def runs_on_unit(function: Function, array: Array) -> bool:
    """Whether a call can stay as one op: it gives one value and touches no memory but tables."""
    if f"call-{demangle(function.sym_name.data)}" not in array.units:
        return False
    inputs = function.function_type.inputs.data
    return is_on_values(inputs, result_types(function)) and not _shares_memory(function)


def is_on_values(inputs: Sequence[Attribute], outputs: Sequence[Attribute]) -> bool:
    """Whether a function of these types takes no memory and gives one value."""
    return len(outputs) == 1 and not any(type.name in ("llvm.ptr", "memref") for type in inputs)


def _shares_memory(function: Function) -> bool:
    """Whether it, or a function that it calls, names a global that may change."""
    module = function.get_toplevel_object()
    assert isinstance(module, ModuleOp)
    functions = functions_of(module)
    calls = {name: callees_of(other) for name, other in functions.items()}
    bodies = [functions[n] for n in reachable([function.sym_name.data], calls) if n in functions]
    tables = {op.symbol for op in module.ops if isinstance(op, llvm.GlobalOp) and op.is_constant}
    return any(
        op.name == "memref.get_global"
        or (isinstance(op, llvm.AddressOfOp) and op.symbol not in tables)
        for body in bodies
        for op in body.walk()
    )


def _calls_in(holder: Operation | Region) -> list[Operation]:
    return [op for op in holder.walk() if callee_of(op)]


def _check_growth(calls: list[Operation], functions: dict[str, Function]) -> None:
    """Refuses recursion, and calls that would multiply past the limit on ops."""
    sizes, active, pending = dict[str, int](), set[str](), [(call, False) for call in calls]
    while pending:
        call, is_leaving = pending.pop()
        name = callee_of(call) or ""
        if name in sizes or name not in functions:
            continue
        if is_leaving:
            sizes[name] = sum(
                1 + sizes.get(callee_of(op) or "", 0) for op in functions[name].walk()
            )
        elif name in active:
            raise error_at(call, f"'{demangle(name)}' is recursive, so it cannot be inlined")
        else:
            active.add(name)
            pending += [(call, True), *((inner, False) for inner in _calls_in(functions[name]))]
    total = 0
    for call in calls:
        total += sizes.get(callee_of(call) or "", 0)
        if total > MAX_OPS:
            raise error_at(call, f"inlining this call would give more than {MAX_OPS} ops")


def _inline(call: Operation, callee: Function, unit: Operation) -> list[Operation]:
    """Gives the calls in the copy."""
    check_call(call, callee)
    body = callee.body.clone()
    entry, inner_calls = body.blocks[0], _calls_in(body)
    bind_arguments(entry, [_passed(call, k, callee, unit) for k in range(len(entry.args))])
    for op in list(entry.ops):
        if isinstance(op, llvm.AllocaOp) and (count := constant_of(op.count)) is not None:
            Rewriter.replace_op(op, [], [_local(unit, count, op.elem_type)])
    last = terminator(entry)
    if entry is body.last_block and isinstance(last, func.ReturnOp | llvm.ReturnOp):
        Rewriter.inline_block(body.detach_block(entry), InsertPoint.before(call))
        Rewriter.replace_op(call, [], list(last.operands))
        Rewriter.erase_op(last)
    else:
        _splice(call, body, entry)
    return inner_calls


def _splice(call: Operation, body: Region, entry: Block) -> None:
    before, after = open_gap(call)
    for block in body.blocks:
        if isinstance(last := block.last_op, func.ReturnOp | llvm.ReturnOp):
            Rewriter.replace_op(last, locate(llvm.BrOp.of(llvm.Edge(after, last.operands)), last))
    body.move_blocks_before(after)
    jump(before, llvm.Edge(entry), call)
    Rewriter.replace_op(call, [], [after.insert_arg(r.type, r.index) for r in call.results])


def _passed(call: Operation, number: int, callee: Function, unit: Operation) -> SSAValue:
    """An argument as the callee sees it: a struct passed by value is a copy."""
    type, value = by_value_types(callee).get(number), call.operands[number]
    return value if type is None else _copy(value, type, call, unit)


def _copy(pointer: SSAValue, type: Attribute, before: Operation, unit: Operation) -> SSAValue:
    emit, copy = Emitter(before), _local(unit, 1, type)
    size = emit.constant(llvm.size_of(type), i64)
    emit.insert(llvm.MemcpyOp.make([copy, pointer, size.ssa]))
    return copy


def _local(unit: Operation, count: int, type: Attribute) -> SSAValue:
    """A buffer made once on entry, however often the call runs."""
    first = unit.regions[0].blocks[0].first_op
    assert first is not None
    emit = Emitter(first)
    size = emit.constant(count, i32).ssa
    return emit.insert(llvm.AllocaOp.make([size], llvm.PTR, {"elem_type": type})).result
