"""Which of its caller's objects a function may write, through the functions that it calls too."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, OpResult

from ..dialects.functions import Function, callee_of, functions_of, reachable
from ..dialects.neura import value_type
from ..dialects.symbols import symbols_in
from ..target.types import PTR
from .access import own_accesses
from .alias import MemoryObject, function_argument, is_exclusive, objects_of


def symbols_used_by(module: ModuleOp, *roots: str) -> list[str]:
    """The functions and globals that `roots` name, directly or not, and the roots themselves."""
    named = ((op.get_attr_or_prop("sym_name"), op) for op in module.ops)
    return reachable(roots, {getattr(name, "data", ""): symbols_in(op) for name, op in named})


def ops_run_by(module: ModuleOp, function: Function) -> list[Operation]:
    """The ops of a function and of all that it may call."""
    functions, used = functions_of(module), symbols_used_by(module, function.sym_name.data)
    return [op for name in used if name in functions for op in functions[name].walk()]


def written_globals(module: ModuleOp, function: Function) -> list[str]:
    """The symbols that a call may write. A pointer of unknown origin may reach any that it uses."""
    functions, used = functions_of(module), symbols_used_by(module, function.sym_name.data)
    calls = [(functions.get(callee_of(op) or ""), op) for op in ops_run_by(module, function)]
    pending = [origin for callee, op in calls if callee is None for origin in _targets(op)]
    found: set[MemoryObject] = set()
    while pending:
        if (origin := pending.pop()) in found:
            continue
        found.add(origin)
        if argument := function_argument(origin):
            owner, number = argument
            given = (call.operands[number] for callee, call in calls if callee is owner)
            pending += [each for pointer in given for each in objects_of(pointer)]
        elif not isinstance(origin, str) and not _is_fresh_or_null(origin):
            return used
    return [name for name in used if name in found]


def _targets(op: Operation) -> Iterator[MemoryObject]:
    """What an op may write. One that does not say where is taken to go through its operands."""
    for access in own_accesses(op):
        if access.writes and access.base is not None:
            yield from objects_of(access.base, op)
        elif access.writes and not op.regions:
            pointers = (each for each in op.operands if value_type(each.type) == PTR)
            yield from (origin for pointer in pointers for origin in objects_of(pointer))


def _is_fresh_or_null(origin: MemoryObject) -> bool:
    is_null = isinstance(origin, OpResult) and origin.op.name == "llvm.mlir.zero"
    return is_null or is_exclusive(origin)
