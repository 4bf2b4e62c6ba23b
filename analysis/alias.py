"""Which pointers and memrefs may reach the same memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias, cast

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, MemRefType, SymbolRefAttr
from xdsl.ir import BlockArgument, Operation, OpResult, Region, SSAValue
from xdsl.traits import SymbolTable

from ..dialects.effects import is_allocation
from ..dialects.neura import (
    DisjointOp,
    ForwardingOp,
    GepOp,
    KernelOp,
    ReserveOp,
    Source,
    UndefOp,
    argument_of,
)
from ..dialects.semantics import constant_of, meaning_of, sources_of
from .cfg import incoming
from .loops import is_for
from .predicates import payload_origin

MemoryObject: TypeAlias = SSAValue | str
"""Where a pointer comes from: a value that is not derived from another, or a global's name."""


class _Constant(str):
    """The name of a global that is never written."""


_VIEWS = (
    *("llvm.getelementptr", "neura.view", "memref.cast", "memref.subview"),
    *("memref.view", "memref.reinterpret_cast", "memref.collapse_shape", "memref.expand_shape"),
    *("memref.transpose", "memref.memory_space_cast", "memref.assume_alignment"),
    "memref.extract_strided_metadata",
)


def outer_value(value: SSAValue) -> SSAValue:
    """What a kernel's input, or a task's argument or memory output, stands for; else the value."""
    owner = value.owner.parent_op() if isinstance(value, BlockArgument) else value.owner
    if not isinstance(owner, Operation):
        return value
    if owner.name in ("taskflow.task", "taskflow.channel"):
        from ..dialects.taskflow import origin_of

        return origin_of(value)
    if isinstance(owner, KernelOp) and isinstance(value, BlockArgument):
        is_input = value.block.prev_block is None and value.index < len(owner.inputs)
        return owner.inputs[value.index] if is_input else value
    return value


def _carried_by_for(loop: Operation, from_end: int) -> list[Source]:
    end = loop.regions[0].block.last_op
    return [loop.operands[from_end], *([end.operands[from_end]] if end else [])]


def _ends(region: Region) -> list[Operation]:
    """The terminators that leave a region."""
    return [end for block in region.blocks if (end := block.last_op) and not end.successors]


def _passed_to(argument: BlockArgument) -> list[Source] | None:
    """All that an argument of a region's entry block may be given."""
    owner, from_end = argument.block.parent_op(), argument.index - len(argument.block.args)
    if owner is None:
        return None
    if is_for(owner):
        return _carried_by_for(owner, from_end)
    if isinstance(owner, KernelOp):
        nexts = [end.iter_args_next[from_end] for end in owner.ends if end.iter_args_next]
        return [owner.iter_args_init[from_end], *nexts]
    if owner.name != "scf.while":
        return None
    before, after = owner.regions
    givers = [owner, *_ends(after)] if argument.block.parent is before else _ends(before)
    return [giver.operands[from_end] for giver in givers]


def _derived_from(value: SSAValue) -> Sequence[Source] | None:
    """The pointers that this one is computed from. None if it is an origin."""
    if (outer := outer_value(value)) is not value:
        return [outer]
    if (origin := payload_origin(value)) is not value:
        return [origin]
    if isinstance(value, BlockArgument):
        if value.block.prev_block:
            return [values[value.index] for _, values in incoming(value.block)]
        return _passed_to(value)
    assert isinstance(value, OpResult)
    op = value.op
    if isinstance(op, GepOp):
        return None if constant_of(op.base) is not None else [op.base]
    if isinstance(op, ForwardingOp):  # a null pointer adds no object
        return None if any(map(constant_of, op.choices)) else op.choices
    if isinstance(op, ReserveOp):
        return [feed.value for feed in op.feeds]
    if isinstance(op, DisjointOp):
        return [op.operands[value.index]]
    if isinstance(op, UndefOp):
        return []
    if op.name in _VIEWS:
        return op.operands[:1]
    if op.name in ("llvm.mlir.addressof", "memref.get_global"):
        return [a for a in op.properties.values() if isinstance(a, SymbolRefAttr)]
    if is_for(op):
        return _carried_by_for(op, value.index - len(op.results))
    if op.name in ("scf.if", "affine.if", "scf.execute_region"):
        ends = (end for region in op.regions for end in _ends(region))
        return [end.operands[value.index] for end in ends if end.operands]
    if op.name == "scf.while":
        return [end.operands[1 + value.index] for end in _ends(op.regions[0])]
    meaning = meaning_of(op)
    return sources_of(op)[1:] if meaning and meaning.name == "sel" else None


def _global(name: str, user: Operation | None) -> str:
    found = user and SymbolTable.lookup_symbol(user, name)
    return _Constant(name) if found and "constant" in found.properties else name


def objects_of(pointer: Source, user: Operation | None = None) -> list[MemoryObject]:
    """Every object that a pointer or memref may point into. A folded constant needs its `user`."""
    return _origins(pointer, user, through_promises=True)


def _origins(pointer: Source, user: Operation | None, through_promises: bool) -> list[MemoryObject]:
    found: dict[MemoryObject, None] = {}
    seen: set[SSAValue] = set()
    pending = [(pointer, user)]
    while pending:
        source, user = pending.pop()
        if isinstance(source, SymbolRefAttr):
            found[_global(source.root_reference.data, user)] = None
        elif not isinstance(source, SSAValue):
            argument = user and argument_of(source, user)
            pending += [(argument.value, None)] if argument else []
        elif source not in seen:
            seen.add(source)
            is_end = not through_promises and isinstance(source.owner, DisjointOp)
            if (origins := None if is_end else _derived_from(source)) is None:
                found[source] = None
            owner = source.owner if isinstance(source.owner, Operation) else None
            pending += [(origin, owner) for origin in origins or ()]
    return list(found)


Promises: TypeAlias = tuple[OpResult | None, ...]
"""The results of `neura.disjoint` that a pointer may come from. None is any other origin."""


def promises_on(pointer: Source, user: Operation | None = None) -> Promises:
    origins = _origins(pointer, user, through_promises=False)
    found = (
        o if isinstance(o, OpResult) and isinstance(o.op, DisjointOp) else None for o in origins
    )
    return tuple(dict.fromkeys(found)) or (None,)


def promised_apart(first: Promises, second: Promises) -> bool:
    """Whether two pointers reach different bytes, even if their objects may overlap."""
    return all(
        a and b and a.op is b.op and cast(DisjointOp, a.op).separates(a.index, b.index)
        for a in first
        for b in second
    )


def function_argument(origin: MemoryObject) -> tuple[Operation, int] | None:
    if isinstance(origin, BlockArgument) and origin.block.prev_block is None:
        function = origin.block.parent_op()
        if function is not None and function.name in ("func.func", "llvm.func"):
            return function, origin.index
    return None


def is_exclusive(origin: MemoryObject) -> bool:
    """Whether only pointers derived from this origin reach its memory."""
    if isinstance(origin, OpResult):
        return is_allocation(origin.op)
    if isinstance(origin, str) or (argument := function_argument(origin)) is None:
        return False
    listed = argument[0].properties.get("arg_attrs")
    own = listed.data[argument[1]] if isinstance(listed, ArrayAttr) else None
    is_restrict = isinstance(own, DictionaryAttr) and "llvm.noalias" in own.data
    return is_restrict or isinstance(origin.type, MemRefType)


def _is_known(origin: MemoryObject) -> bool:
    """A pointer that was loaded or cast from an integer may be a copy of any other."""
    return isinstance(origin, str) or is_exclusive(origin) or function_argument(origin) is not None


def objects_overlap(a: MemoryObject, b: MemoryObject) -> bool:
    """Whether a write through one may change what is read through the other."""
    if isinstance(a, _Constant) or isinstance(b, _Constant):
        return a == b
    if a == b or not (_is_known(a) and _is_known(b)):
        return True
    return not (is_exclusive(a) or is_exclusive(b) or (isinstance(a, str) and isinstance(b, str)))


def may_alias(a: SSAValue, b: SSAValue) -> bool:
    overlap = any(objects_overlap(x, y) for x in objects_of(a) for y in objects_of(b))
    return overlap and not promised_apart(promises_on(a), promises_on(b))
