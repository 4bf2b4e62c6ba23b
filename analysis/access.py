"""One view of the ops that read and write memory, in every dialect."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import SymbolTable

from neura.analysis.alias import MemoryObject, is_exclusive, objects_of, objects_overlap
from neura.dialects.effects import is_assertion
from neura.dialects.neura import AccessOp, Source, value_type
from neura.dialects.semantics import library_meaning, sources_of
from neura.target.types import PTR

_LOADS = ("affine.load", "memref.load", "llvm.load")
_STORES = ("affine.store", "memref.store", "llvm.store")
_WHOLE_OBJECTS = {
    "memref.copy": (False, True),
    "memref.dealloc": (True,),
    "llvm.intr.memset": (True,),
    "llvm.intr.memcpy": (True, False),
    "llvm.intr.memmove": (True, False),
    "neura.memset": (True,),
}
"""For each leading operand of these ops, whether it is written."""


@dataclass(eq=False)
class Access:
    op: Operation
    base: Source | None
    """The pointer or memref. None stands for all of memory."""
    writes: bool
    value: Source | None = None
    """What is loaded or stored. None where the op may touch any part of the object."""

    @cached_property
    def objects(self) -> list[MemoryObject] | None:
        return None if self.base is None else objects_of(self.base, self.op) or None

    @cached_property
    def _own_memory(self) -> frozenset[MemoryObject]:
        """Its objects, if each overlaps no other. That is the common case, and quick to test."""
        objects = self.objects or ()
        return frozenset(objects if all(map(is_exclusive, objects)) else ())

    def may_alias(self, other: Access) -> bool:
        if self.objects is None or other.objects is None:
            return True
        if self._own_memory and other._own_memory:
            return not self._own_memory.isdisjoint(other._own_memory)
        return any(objects_overlap(a, b) for a in self.objects for b in other.objects)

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
    from neura.dialects.functions import callee_of

    name = callee_of(call)
    callee = SymbolTable.lookup_symbol(call, name) if name else None
    if callee is None or _pointers(call):
        return True
    if callee.regions[0].first_block is None:  # a library function's name says what it does
        return library_meaning(name or "", call) is None
    return any(op.name.endswith(".call") or own_accesses(op) for op in callee.walk())


def own_accesses(op: Operation) -> list[Access]:
    """What an op itself does to memory, leaving aside the ops in its regions."""
    if access := access_of(op):
        return [access]
    if roles := _WHOLE_OBJECTS.get(op.name):
        return [
            Access(op, base, writes) for base, writes in zip(sources_of(op), roles, strict=False)
        ]
    if is_assertion(op):
        return [Access(op, None, True)]
    if op.name in ("func.call", "llvm.call"):
        return [Access(op, None, True)] if _call_touches_memory(op) else []
    if op.name == "neura.launch" or op.dialect_name() in ("linalg", "vector"):
        return [Access(op, pointer, True) for pointer in _pointers(op)]
    return []


def accesses_in(root: Operation) -> list[Access]:
    """The accesses of an op and of all the ops under it, in program order.

    An assertion counts as a write of all memory, so that no access that it guards overtakes it.
    """
    return [access for op in root.walk() for access in own_accesses(op)]


def data_accesses_in(root: Operation) -> list[Access]:
    """The same without assertions, for a caller that asks only what memory holds."""
    return [access for access in accesses_in(root) if not is_assertion(access.op)]


def unguarded_ops(block: Block) -> list[Operation]:
    """The ops ahead of the first that may stop the run. They run whenever the block does."""
    return list(takewhile(lambda op: not any(map(is_assertion, op.walk())), block.ops))
