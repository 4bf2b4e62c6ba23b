"""One view of the ops that read and write memory, in every dialect."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import MemoryEffectKind, SymbolTable

from ..dialects.effects import is_assertion, own_effects
from ..dialects.neura import AccessOp, Source, value_type
from ..dialects.semantics import library_meaning
from ..dialects.traits import READ, ROUNDS
from ..target.types import PTR
from .alias import (
    MemoryObject,
    Promises,
    is_exclusive,
    objects_of,
    objects_overlap,
    promised_apart,
    promises_on,
)

_LOADS = ("affine.load", "memref.load", "llvm.load")
_STORES = ("affine.store", "memref.store", "llvm.store")


class _Target:
    """What a pointer or memref may reach. The accesses through one base can share this."""

    def __init__(self, base: Source | None, user: Operation) -> None:
        self.objects = None if base is None else objects_of(base, user) or None
        objects = self.objects or ()
        self.own_memory = frozenset(objects if all(map(is_exclusive, objects)) else ())
        """Its objects, if each overlaps no other. That is the common case, and quick to test."""
        self._base, self._user = base, user

    @cached_property
    def promises(self) -> Promises:
        if self._base is None or self.own_memory:
            return (None,)
        return promises_on(self._base, self._user)


@dataclass(eq=False)
class Access:
    op: Operation
    base: Source | None
    """The pointer or memref. None stands for all of memory."""
    writes: bool
    value: Source | None = None
    """What is loaded or stored. None where the op may touch any part of the object."""
    targets: dict[Hashable, _Target] | None = None
    """Where accesses that were gathered together keep what they find out about each base."""

    @cached_property
    def _target(self) -> _Target:
        # What a folded constant names depends on where it stands.
        key = self.base if isinstance(self.base, SSAValue) else (self.base, self.op.parent)
        known = {} if self.targets is None else self.targets
        return known.get(key) or known.setdefault(key, _Target(self.base, self.op))

    @property
    def objects(self) -> list[MemoryObject] | None:
        return self._target.objects

    @property
    def promises(self) -> Promises:
        return self._target.promises

    def may_alias(self, other: Access) -> bool:
        own, its = self._target, other._target
        if own.objects is None or its.objects is None:
            return True
        if own.own_memory and its.own_memory:
            return not own.own_memory.isdisjoint(its.own_memory)
        overlap = any(objects_overlap(a, b) for a in own.objects for b in its.objects)
        return overlap and not promised_apart(own.promises, its.promises)

    def may_conflict(self, other: Access) -> bool:
        """Whether the order of the two may matter, going by their objects alone."""
        return (self.writes or other.writes) and self.may_alias(other)


def access_of(op: Operation) -> Access | None:
    """The access of a load or a store."""
    if isinstance(op, AccessOp):
        return Access(op, op.base, op.is_store, op.value)
    if op.name in _LOADS:
        return Access(op, op.operands[0], False, op.results[0])
    return Access(op, op.operands[1], True, op.operands[0]) if op.name in _STORES else None


def _pointers(op: Operation) -> list[SSAValue]:
    return [operand for operand in op.operands if value_type(operand.type) == PTR]


def _call_touches_memory(call: Operation) -> bool:
    from ..dialects.functions import callee_of

    name = callee_of(call)
    callee = SymbolTable.lookup_symbol(call, name) if name else None
    if callee is None or _pointers(call):
        return True
    if callee.regions[0].first_block is None:  # a library function's name says what it does
        return library_meaning(name or "", call) is None
    return any(op.name.endswith(".call") or own_accesses(op) for op in callee.walk())


def _symbol(target: object) -> str:
    return target.string_value() if isinstance(target, SymbolRefAttr) else ""


def own_accesses(op: Operation) -> list[Access]:
    """What an op itself does to memory, leaving aside the ops in its regions."""
    if access := access_of(op):
        return [access]
    if (effects := own_effects(op)) is None:
        is_call = op.name in ("func.call", "llvm.call")
        return [] if is_call and not _call_touches_memory(op) else [Access(op, None, True)]
    if not effects:
        return []
    # A plugin's resource is not known to be apart from memory.
    found = {
        (effect.value, effect.kind != READ)
        for effect in effects
        if effect.kind != MemoryEffectKind.ALLOC and effect != ROUNDS
    }
    if len(found) < 2:
        return [Access(op, *pair) for pair in found]
    place: dict[object, int] = {operand: k for k, operand in enumerate(op.operands)}
    in_order = sorted(found, key=lambda pair: (place.get(pair[0], -1), _symbol(pair[0]), pair[1]))
    return [Access(op, *pair) for pair in in_order]


def accesses_in(root: Operation) -> list[Access]:
    """The accesses of an op and of all the ops under it, in program order.

    An assertion counts as a write of all memory, so that no access that it guards overtakes it.
    """
    accesses = [access for op in root.walk() for access in own_accesses(op)]
    targets: dict[Hashable, _Target] = {}
    for access in accesses:
        access.targets = targets
    return accesses


def data_accesses_in(root: Operation) -> list[Access]:
    """The same without assertions, for a caller that asks only what memory holds."""
    return [
        each for each in accesses_in(root) if each.value is not None or not is_assertion(each.op)
    ]


def may_conflict(accesses: list[Access]) -> bool:
    """Whether the order of any two may matter, going by their objects alone."""
    writes = [access for access in accesses if access.writes]
    return any(a is not b and a.may_alias(b) for a in writes for b in accesses)


def may_stop(root: Operation) -> bool:
    """Whether an op is or holds an assertion, or an op that may do anything."""
    return any(access.writes and access.base is None for access in accesses_in(root))


def unguarded_ops(block: Block) -> list[Operation]:
    """The ops ahead of the first that may stop the run. They run whenever the block does."""
    return list(takewhile(lambda op: not may_stop(op), block.ops))
