"""What ops do besides giving results, and so which may be moved, merged or dropped.

An op says this through xDSL's effect traits. One with no such trait may do anything, and an effect
that names no value may reach all of memory.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from xdsl.dialects.builtin import AffineMapAttr, MemRefType, UnrankedMemRefType, UnregisteredOp
from xdsl.ir import Operation
from xdsl.ir.affine import AffineBinaryOpExpr, AffineBinaryOpKind, AffineConstantExpr
from xdsl.traits import (
    AlwaysSpeculatable,
    EffectInstance,
    IsTerminator,
    MemoryEffect,
    MemoryEffectKind,
    NoMemoryEffect,
    Pure,
    RecursiveMemoryEffect,
    SymbolOpInterface,
)

from ..target.ops import OPS
from .neura import ArrayOp
from .semantics import FOREIGN_OPS, constant_of, meaning_of, sources_of
from .traits import READ, STOP, WRITE, MayStop, on_operands


class _TouchesMemrefs(MemoryEffect):
    """The op may read and write each memref that it is given."""

    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        memrefs = [v for v in op.operands if isinstance(v.type, MemRefType | UnrankedMemRefType)]
        return {EffectInstance(kind, memref) for kind in (READ, WRITE) for memref in memrefs}


_CORRECTIONS: dict[str, MemoryEffect] = {
    name: trait
    for trait, names in (
        (Pure(), ("affine.min", "arith.ceildivui", "memref.dim", "memref.get_global")),
        (Pure(), ("memref.subview", "memref.cast", "memref.collapse_shape", "memref.expand_shape")),
        (NoMemoryEffect(), ("tensor.extract", "tensor.insert")),  # may be out of bounds
        (RecursiveMemoryEffect(), ("affine.for", "scf.execute_region")),
        (RecursiveMemoryEffect(), ("builtin.module", "memref.alloca_scope")),
        (MayStop(), ("cf.assert",)),
        (on_operands(READ), ("affine.load", "affine.vector_load")),
        (on_operands(None, WRITE), ("affine.store", "affine.vector_store")),
        (on_operands(READ, WRITE), ("memref.copy",)),
        (on_operands(MemoryEffectKind.FREE), ("memref.dealloc",)),
        (_TouchesMemrefs(), ("memref.atomic_rmw", "linalg")),
        (on_operands(WRITE), ("llvm.intr.memset",)),
        (on_operands(WRITE, READ), ("llvm.intr.memcpy", "llvm.intr.memmove")),
    )
    for name in names
}
"""MLIR's ops and dialects whose classes declare no effects, or less than is known of them."""

_DIVISIONS = ("arith.floordivsi", "arith.ceildivsi", "arith.ceildivui")


@cache
def _traits(kind: type[Operation]) -> tuple[MemoryEffect, ...]:
    if issubclass(kind, UnregisteredOp):  # it claims every trait
        return ()
    if corrected := _CORRECTIONS.get(kind.name) or _CORRECTIONS.get(kind.dialect_name()):
        return (corrected,)
    if declared := kind.get_traits_of_type(MemoryEffect):  # type: ignore[type-abstract]
        return tuple(declared)
    if kind.name in FOREIGN_OPS:
        return (Pure(),)
    # A branch only passes control on, and a function or a global only names something.
    is_inert = kind.has_trait(IsTerminator) or kind.has_trait(SymbolOpInterface)
    return (RecursiveMemoryEffect(),) * is_inert


@cache
def _acting_traits(kind: type[Operation]) -> list[MemoryEffect] | None:
    """Those that give the op itself an effect. None: it may do anything."""
    idle = NoMemoryEffect | RecursiveMemoryEffect
    return [t for t in traits if not isinstance(t, idle)] if (traits := _traits(kind)) else None


def own_effects(op: Operation) -> set[EffectInstance] | None:
    """What an op does, leaving aside the ops in its regions. None: it may do anything."""
    if (traits := _acting_traits(type(op))) is None:
        return None
    found: set[EffectInstance] = set()
    for trait in traits:
        if (effects := trait.get_effects(op)) is None:
            return None
        found.update(effects)
    return found


def _effect_kinds(op: Operation) -> set[MemoryEffectKind]:
    effects = own_effects(op)
    return set(MemoryEffectKind) if effects is None else {effect.kind for effect in effects}


def is_pure(op: Operation) -> bool:
    """Whether the op's results depend on its operands alone. It may still trap."""
    return bool(op.results) and not op.regions and own_effects(op) == set()


def is_allocation(op: Operation) -> bool:
    """Whether the op does nothing but give one new buffer."""
    return len(op.results) == 1 and _effect_kinds(op) == {MemoryEffectKind.ALLOC}


def is_removable(op: Operation) -> bool:
    """Whether the op may go once nothing uses its results."""
    return (
        bool(op.results) and not op.regions and _effect_kinds(op) <= {READ, MemoryEffectKind.ALLOC}
    )


def is_assertion(op: Operation) -> bool:
    """Whether the op touches no memory, but may stop the run."""
    return own_effects(op) == {STOP}


def _divisors(op: Operation) -> Iterator[object]:
    """What an op that is not in the op table divides by: a number where that is a constant."""
    if op.name in _DIVISIONS:
        yield constant_of(op.operands[1])
    elif isinstance(map := op.properties.get("map"), AffineMapAttr):
        for expr in (inner for result in map.data.results for inner in result.dfs()):
            if isinstance(expr, AffineBinaryOpExpr) and expr.kind not in (
                AffineBinaryOpKind.Add,
                AffineBinaryOpKind.Mul,
            ):
                yield expr.rhs.value if isinstance(expr.rhs, AffineConstantExpr) else None


def is_speculatable(op: Operation) -> bool:
    """Whether the op may also run where the program would not have run it."""
    if not is_pure(op):
        return False
    if meaning := meaning_of(op):
        definition = OPS[meaning.name]
        divides = definition.units == ("div",) and definition.sources == 2
        return not definition.traps or (divides and _is_nonzero(constant_of(sources_of(op)[1])))
    if isinstance(op, ArrayOp):  # the others depend on the round that they fire in
        return op.name in ("neura.constant", "neura.gep")
    is_total = any(isinstance(trait, AlwaysSpeculatable) for trait in _traits(type(op)))
    return is_total and all(map(_is_nonzero, _divisors(op)))


def _is_nonzero(divisor: object) -> bool:
    return isinstance(divisor, int) and divisor != 0
