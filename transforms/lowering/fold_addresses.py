"""--fold-addresses"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from itertools import filterfalse

from xdsl.context import Context
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from ...dialects.context import array_of
from ...dialects.neura import (
    AccessOp,
    ArrayOp,
    DataType,
    GepOp,
    LoadIndexedOp,
    LoadOp,
    Source,
    StoreIndexedOp,
    StoreOp,
    predicated,
    producer_of,
    source_value_type,
)
from ...dialects.semantics import constant_of
from ...dialects.xdsl_internals import ops_in
from ...target.arithmetic import wrap
from ...target.array import Array
from ..accelerated_pass import AcceleratedPass
from ..dataflow.dead_code import remove_dead_ops
from ..dataflow.fold_constant import folded
from ..editing import insert_before
from ..patterns import apply_patterns, replaces

_MOST_SOURCES = 4
"""More would fit an inner tile's ports, but are seldom routable."""
_SHARED_FROM = 3
"""From this many accesses on, one gep is cheaper than routing several indices to each."""
_MOST_STEPS = 64
"""How many ops are read for one address, which keeps long chains linear in time."""


@dataclass
class _Address:
    base: Source
    terms: dict[Source, int] = field(default_factory=dict)
    """Each index with its stride. A stride of 0 stays, for the index's predicate."""
    offset: int = 0

    @property
    def routed(self) -> list[SSAValue]:
        """The base and indices that have to travel to the tile."""
        return [s for s in map(folded, (self.base, *self.terms)) if isinstance(s, SSAValue)]

    @property
    def key(self) -> object:
        """Equal for addresses that differ only in their offsets and in arguments."""
        return self.base, tuple((s, n) for s, n in self.terms.items() if _is_routed(s))


def _is_routed(source: Source) -> bool:
    return isinstance(folded(source), SSAValue)


def _width(source: Source, user: Operation) -> int:
    type = source_value_type(source, user)
    return type.bits if type and type.kind == "int" else 0


def _parts(index: Source) -> list[tuple[Source, int]] | None:
    """The weighted sum that an index is, where no wrapping can tell the two apart."""
    if (op := producer_of(index)) is None:
        return None
    name = op.definition.name
    if name == "sext" or (name == "cast" and op.kind in ("int_to_index", "index_to_int", "extsi")):
        (narrow,) = op.sources
        return [(narrow, 1)] if 1 < _width(narrow, op) <= _width(index, op) else None
    if name not in ("add", "sub", "mul", "shl") or _width(index, op) != 64:
        return None
    left, right = op.sources
    if name in ("add", "sub"):
        return [(left, 1), (right, 1 if name == "add" else -1)]
    if (number := constant_of(right)) is not None:
        return [(left, number if name == "mul" else 1 << min(number % 2**64, 64))]
    number = constant_of(left) if name == "mul" else None
    if number is not None:
        return [(right, number)]
    return _row_parts(op, left, right) or _row_parts(op, right, left) if name == "mul" else None


def _row_parts(product: ArrayOp, row: Source, length: Source) -> list[tuple[Source, int]] | None:
    """`(i + 2) * n` as `i * n + 2 * n`, where `n` is an argument and `i * n` is at hand.

    So the rows that a jammed loop reads share one product, whatever their length.
    """
    if _is_routed(length) or not (add := producer_of(row)) or add.definition.name != "add":
        return None
    first, ahead = add.sources[0], constant_of(add.sources[1])
    if not isinstance(first, SSAValue) or not isinstance(ahead, int):
        return None
    block, wanted = product.parent, {first, folded(length)}
    for other in (use.operation for use in first.uses):
        if type(other) is type(product) and block is not None and other.parent is block:
            is_earlier = other.is_before_in_block(product)
            if is_earlier and set(map(folded, other.sources)) == wanted:
                return [(other.result, 1), (folded(length), ahead)]
    return None


def _address_of(access: AccessOp) -> _Address:
    base, *indices = access.sources[access.base_position :]
    address = _Address(base, offset=access.offset)
    pending = list(zip(indices, access.strides, strict=True))
    for _ in range(_MOST_STEPS):
        if not isinstance(gep := producer_of(address.base), GepOp) or gep.known_strides is None:
            break
        pending[:0] = zip(gep.indices, gep.strides, strict=True)
        address.base, address.offset = gep.base, address.offset + gep.offset
    steps = 0
    while pending:
        index, stride = pending.pop(0)
        if (number := constant_of(index)) is not None:
            address.offset += stride * (-number if _width(index, access) == 1 else number)
        elif (steps := steps + 1) < _MOST_STEPS and (parts := _parts(index)):
            pending[:0] = [(part, stride * weight) for part, weight in parts]
        else:
            address.terms[index] = wrap(address.terms.get(index, 0) + stride, 64)
    address.offset = wrap(address.offset, 64)
    return address


class _FoldAddress(RewritePattern):
    """Makes an access of one block compute as much of its address as the ports allow."""

    def __init__(self, block: Block, most_sources: int) -> None:
        self.most_sources = most_sources
        self.geps: dict[object, SSAValue] = {}
        accesses = [op for op in ops_in(block) if isinstance(op, AccessOp)]
        self.addresses = {op: _address_of(op) for op in accesses if op.known_strides is not None}
        self.sharers = Counter(address.key for address in self.addresses.values())
        self.replaced: set[Source] = set()

    def _through_gep(self, address: _Address, count: int, user: AccessOp) -> _Address:
        """Moves the base and the first `count` routed sources into a gep."""
        kept = [*address.routed[count:], *filterfalse(_is_routed, address.terms)]
        moved = _Address(address.base, {s: n for s, n in address.terms.items() if s not in kept})
        if (key := moved.key) not in self.geps:
            type = address.base.type if isinstance(address.base, SSAValue) else _pointer_type(user)
            layout = GepOp.layout(list(moved.terms.values()))
            self.geps[key] = insert_before(
                user, GepOp.build([moved.base, *moved.terms], [type], layout)
            )
        return _Address(self.geps[key], {s: address.terms[s] for s in kept}, address.offset)

    @op_type_rewrite_pattern
    def match_and_rewrite(self, access: AccessOp, rewriter: PatternRewriter, /) -> None:
        address = self.addresses[access]
        if not self.replaced.isdisjoint((address.base, *address.terms)):
            address = _address_of(access)  # it holds the result of a load that is now replaced
        stored = [access.value] if access.is_store else []
        room = self.most_sources - sum(isinstance(folded(value), SSAValue) for value in stored)
        if self.sharers[address.key] >= _SHARED_FROM and len(address.routed) > 1:
            room = 1
        while len(address.terms) >= room and len(address.routed) > room:
            count = min(self.most_sources, len(address.routed) - room + 1)
            address = self._through_gep(address, count, access)
        sources = [*stored, address.base, *address.terms]
        if not any(isinstance(source, SSAValue) for source in sources):
            return
        attributes = {k: v for k, v in access.attributes.items() if k not in ("strides", "offset")}
        attributes |= access.layout(list(address.terms.values()), address.offset)
        kind = StoreIndexedOp if access.is_store else LoadIndexedOp
        if not isinstance(access, kind):
            self.replaced.update(access.results)
            rewriter.replace(access, kind.build(sources, access.result_types, attributes))
        elif sources != access.sources or attributes != access.attributes:
            access.attributes, access.sources = attributes, sources
            rewriter.notify_op_modified(access)


def _pointer_type(user: Operation) -> Attribute:
    from ...dialects.llvm import PTR

    return predicated(PTR) if any(isinstance(t, DataType) for t in user.operand_types) else PTR


@replaces(LoadIndexedOp | StoreIndexedOp)
def _unfold(op: AccessOp) -> Operation:
    """For an array with no indexed accesses: a gep computes the address."""
    layout = GepOp.layout(op.strides, op.offset)
    address = insert_before(op, GepOp.build([op.base, *op.indices], [_pointer_type(op)], layout))
    stored = [op.value] if op.is_store else []
    return (StoreOp if op.is_store else LoadOp).build([*stored, address], op.result_types)


def fold_addresses(unit: Operation, array: Array) -> None:
    tiles = array.tiles_for("load_indexed") & array.tiles_for("store_indexed")
    if not tiles:
        apply_patterns(unit, _unfold)
        return
    ports = [array.read_ports[tile] for tile in tiles]
    for block in unit.regions[0].blocks:
        pattern = _FoldAddress(block, max(2, min(_MOST_SOURCES, *ports)))
        apply_patterns(unit, pattern, ops=pattern.addresses)
    remove_dead_ops(unit)


@dataclass(frozen=True)
class FoldAddresses(AcceleratedPass):
    """Folds geps and linear index arithmetic into indexed accesses, which compute them for free.

    This is addressing-mode selection. On an array with no `mem_indexed` unit it does the reverse.

    %k = add %i, 2; %p = gep %a[%k] {strides = 4}; load %p
      ->  load_indexed %a[%i] {strides = 4, offset = 8}
    """

    name = "fold-addresses"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        fold_addresses(unit, array_of(ctx))
