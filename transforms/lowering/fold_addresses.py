"""--fold-addresses"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from xdsl.context import Context
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.rewriter import Rewriter

from neura.dialects.context import array_of
from neura.dialects.location import locate
from neura.dialects.neura import (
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
    source_value_type,
)
from neura.dialects.semantics import constant_of
from neura.target.arithmetic import wrap
from neura.target.array import Array
from neura.transforms.accelerated_pass import AcceleratedPass
from neura.transforms.dataflow.dead_code import remove_dead_ops
from neura.transforms.dataflow.fold_constant import folded
from neura.transforms.editing import insert_before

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
        return [
            s
            for s in (self.base, *self.terms)
            if isinstance(folded(s), SSAValue) and isinstance(s, SSAValue)
        ]


def _width(source: Source, user: Operation) -> int:
    type = source_value_type(source, user)
    return type.bits if type and type.kind == "int" else 0


def _parts(index: Source) -> list[tuple[Source, int]] | None:
    """The weighted sum that an index is, where no wrapping can tell the two apart."""
    if not isinstance(index, SSAValue) or not isinstance(op := index.owner, ArrayOp):
        return None
    name, sources = op.definition.name, op.sources
    if name == "sext" or (name == "cast" and op.kind in ("int_to_index", "index_to_int", "extsi")):
        return [(sources[0], 1)] if 1 < _width(sources[0], op) <= _width(index, op) else None
    if name not in ("add", "sub", "mul", "shl") or _width(index, op) != 64:
        return None
    left, right = sources
    if name in ("add", "sub"):
        return [(left, 1), (right, 1 if name == "add" else -1)]
    if (number := constant_of(right)) is not None:
        return [(left, number if name == "mul" else 1 << min(number % 2**64, 64))]
    return (
        [(right, number)] if name == "mul" and (number := constant_of(left)) is not None else None
    )


def _address_of(access: AccessOp) -> _Address:
    address = _Address(access.base, offset=access.offset)
    pending = list(zip(access.indices, access.strides, strict=True))
    for _ in range(_MOST_STEPS):
        gep = address.base.owner if isinstance(address.base, SSAValue) else None
        if not isinstance(gep, GepOp) or gep.known_strides is None:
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


class _Folder:
    def __init__(self, block: Block, most_sources: int) -> None:
        self.most_sources = most_sources
        self.geps: dict[object, SSAValue] = {}
        accesses = [op for op in block.ops if isinstance(op, AccessOp)]
        self.addresses = {op: _address_of(op) for op in accesses if op.known_strides is not None}
        self.sharers = Counter(map(self._key, self.addresses.values()))

    @staticmethod
    def _key(address: _Address) -> object:
        return address.base, tuple(address.terms.items())

    def _through_gep(self, address: _Address, count: int, user: AccessOp) -> _Address:
        """Moves the first `count` routed sources, and all constants, into a gep."""
        kept = address.routed[count:]
        moved = _Address(address.base, {s: n for s, n in address.terms.items() if s not in kept})
        if (key := self._key(moved)) not in self.geps:
            type = address.base.type if isinstance(address.base, SSAValue) else _pointer_type(user)
            layout = GepOp.layout(list(moved.terms.values()))
            self.geps[key] = insert_before(
                user, GepOp.build([moved.base, *moved.terms], [type], layout)
            )
        return _Address(self.geps[key], {s: address.terms[s] for s in kept}, address.offset)

    def fold(self, access: AccessOp, address: _Address) -> None:
        stored = [access.value] if access.is_store else []
        room = self.most_sources - sum(isinstance(folded(value), SSAValue) for value in stored)
        if len(address.routed) > 1 and self.sharers[self._key(address)] >= _SHARED_FROM:
            room = 1
        while len(address.routed) > room:
            count = min(self.most_sources, len(address.routed) - room + 1)
            address = self._through_gep(address, count, access)
        sources = [*stored, address.base, *address.terms]
        if not any(isinstance(source, SSAValue) for source in sources):
            return
        attributes = {k: v for k, v in access.attributes.items() if k not in ("strides", "offset")}
        attributes |= access.layout(list(address.terms.values()), address.offset)
        kind = StoreIndexedOp if access.is_store else LoadIndexedOp
        new = locate(kind.build(sources, access.result_types, attributes), access)
        Rewriter.replace_op(access, new)


def _pointer_type(user: Operation) -> Attribute:
    from neura.dialects.llvm import PTR

    return predicated(PTR) if any(isinstance(t, DataType) for t in user.operand_types) else PTR


def _unfold(unit: Operation) -> None:
    """For an array with no indexed accesses: a gep computes each address."""
    for op in [op for op in unit.walk() if isinstance(op, LoadIndexedOp | StoreIndexedOp)]:
        layout = GepOp.layout(op.strides, op.offset)
        address = insert_before(
            op, GepOp.build([op.base, *op.indices], [_pointer_type(op)], layout)
        )
        stored = [op.value] if op.is_store else []
        plain = (StoreOp if op.is_store else LoadOp).build([*stored, address], op.result_types)
        Rewriter.replace_op(op, locate(plain, op))


def fold_addresses(unit: Operation, array: Array) -> None:
    tiles = array.tiles_for("load_indexed") & array.tiles_for("store_indexed")
    if not tiles:
        _unfold(unit)
        return
    ports = [array.read_ports[tile] for tile in tiles]
    for block in unit.regions[0].blocks:
        folder = _Folder(block, max(2, min(_MOST_SOURCES, *ports)))
        for access in folder.addresses:
            # Read it again: an index may have come from a load that is now replaced.
            folder.fold(access, _address_of(access))
    remove_dead_ops(unit)


@dataclass(frozen=True)
class FoldAddresses(AcceleratedPass):
    """Folds geps and linear index arithmetic into indexed accesses, which compute them for free.

    On an array with no `mem_indexed` unit it does the reverse.

    %k = add %i, 2; %p = gep %a[%k] {strides = 4}; load %p
      ->  load_indexed %a[%i] {strides = 4, offset = 8}
    """

    name = "fold-addresses"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        fold_addresses(unit, array_of(ctx))
