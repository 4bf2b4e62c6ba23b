"""Counts the ops that a nest's kernel would have with a factor for every loop, with no trial.

An op is copied by the factor of each loop that it depends on, and an access once for each address
that it has.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import compress
from math import prod
from typing import NamedTuple

from xdsl.dialects import affine
from xdsl.dialects.builtin import AnyFloat, MemRefType, i64
from xdsl.ir import Operation, SSAValue

from ...analysis.access import Access, access_of, accesses_in
from ...analysis.linear import Linear
from ...analysis.loops import is_loop
from ...dialects.neura import element_strides, value_type
from ...dialects.semantics import meaning_of
from ...target.array import Array
from ..editing import INDEX, terminator
from ..loops.nests import body_ops, index_of, step_of
from ..loops.peel import Chain
from ..stock.affine_maps import IndexForms

Factors = tuple[int, ...]
Levels = frozenset[int]
"""Loops of the chain, by their depth."""

_FUSED = {"mul": ("add", "mul_add"), "fmul": ("fadd", "fmul_fadd")}


class _Stream(NamedTuple):
    """The loads, or the stores, of one buffer whose subscripts differ only by constants."""

    starts: frozenset[tuple[int, ...]]
    strides: tuple[tuple[int, ...] | None, ...]
    """What a trip of each loop adds to the subscripts. None where that is no constant."""
    levels: Levels
    sizes: tuple[int | None, ...]
    """The bytes of a step in each subscript, where they are static."""


class Sum(NamedTuple):
    """A value that some loops keep updating, in an iter_arg or in memory."""

    levels: Levels
    is_in_memory: bool
    is_ordered: bool


def _subscripts(stream: _Stream, factors: Factors) -> tuple[set[tuple[int, ...]], int]:
    """Those that differ by constants, and how many such sets the other loops make.

    In a convolution the copies overlap, so there are fewer addresses than copies.
    """
    found, copies = set(stream.starts), 1
    for stride, factor in zip(stream.strides, factors, strict=True):
        if stride is None:
            copies *= factor
        elif factor > 1:
            found = {
                tuple(at + k * by for at, by in zip(start, stride, strict=True))
                for start in found
                for k in range(factor)
            }
    return found, copies


def _bytes(stream: _Stream, subscripts: Sequence[int]) -> int:
    return sum(at * (size or 0) for at, size in zip(subscripts, stream.sizes, strict=False))


def _sizes(access: Access) -> tuple[int | None, ...]:
    type = access.op.operands[int(access.writes)].type
    if not isinstance(type, MemRefType) or not (element := value_type(type.element_type)):
        return ()
    return tuple(stride and stride * element.size for stride in element_strides(type))


def _is_addressing(op: Operation, levels: Levels) -> bool:
    """Whether the op is taken to fold into the accesses, as the start of a row does."""
    return op.result_types == (INDEX,) or (op.result_types == (i64,) and len(levels) == 1)


class OpCounts:
    """The model of one chain of loops."""

    def __init__(self, chain: Chain, array: Array) -> None:
        self.chain, self.array = chain, array
        self.sums: list[Sum] = []
        self.everywhere = frozenset(array.tile_by_id)
        self._levels: dict[SSAValue, Levels] = {}
        self._streams: dict[object, _Stream] = {}
        self._ops = Counter[tuple[frozenset[int], Levels]]()
        """How many ops there are for each set of tiles, by the loops that copy them."""
        self._writes = [access for access in accesses_in(chain[0]) if access.writes]
        self._forms = IndexForms()
        self._subscripts = cache(_subscripts)
        self._read(0)

    def demand(self, factors: Factors, host: int = 0) -> Counter[frozenset[int]]:
        """The slots on each set of tiles, but for what only the `host` outermost loops move."""
        demand, hosts = Counter[frozenset[int]](), Levels(range(host))
        for (tiles, levels), count in self._ops.items():
            demand[tiles] += count * prod(factors[k] for k in levels) * (not levels <= hosts)
        for stream in (s for s in self._streams.values() if not (host and s.levels <= hosts)):
            found, copies = self._copied(stream, factors)
            demand[self.array.tiles_for("load")] += (count := copies * len(found))
            demand[self.everywhere] += count > 2  # they share a gep
        return demand

    def _copied(self, stream: _Stream, factors: Factors) -> tuple[set[tuple[int, ...]], int]:
        own = tuple(n if k in stream.levels else 1 for k, n in enumerate(factors))
        return self._subscripts(stream, own)

    def streams(self, factors: Factors, level: int) -> Iterator[tuple[int | None, list[int], int]]:
        """For the accesses that move with a loop, in groups whose distances are known.

        Gives the bytes that a trip adds, if constant; the offsets; and the number of groups.
        """
        for stream in (stream for stream in self._streams.values() if level in stream.levels):
            found, copies = self._copied(stream, factors)
            step, dynamic = stream.strides[level], [size is None for size in stream.sizes]
            is_steady = step is not None and not any(compress(step, dynamic))
            pace = _bytes(stream, step or ()) * factors[level] if is_steady else None
            rows = len({tuple(compress(each, dynamic)) for each in found})
            yield pace, sorted({_bytes(stream, each) for each in found}), copies * rows

    def _levels_of(self, values: Sequence[SSAValue]) -> Levels:
        return Levels().union(*(self._levels.get(value, ()) for value in values))

    def _read(self, level: int) -> None:
        loop, around = self.chain[level], Levels(range(level + 1))
        self._levels[index_of(loop)] = Levels([level])
        self._levels |= dict.fromkeys(loop.body.block.args[1:], around)
        for op in body_ops(loop):
            levels = self._levels_of(op.operands)
            if is_loop(op):
                self._read(level + 1)
                levels = around
            elif access := access_of(op):
                self._read_access(access, around)
                is_updated = any(map(access.may_alias, self._writes))
                levels = around if is_updated else levels
            elif levels and not _is_addressing(op, levels) and not self._fuses(op):
                meaning = meaning_of(op)
                tiles = self.array.tiles_for(meaning.name) if meaning else None
                self._ops[tiles or self.everywhere, levels] += 1
            self._levels |= dict.fromkeys(op.results, levels)
        if loop is self.chain[-1]:
            carrying = Levels(k for k, each in enumerate(self.chain) if each.results)
            for value in terminator(loop.body.block).operands:
                self.sums.append(Sum(carrying, False, isinstance(value.type, AnyFloat)))

    def _fuses(self, op: Operation) -> bool:
        """Whether the op is a product that becomes part of a multiply-add."""
        meaning = meaning_of(op)
        if meaning is None or meaning.name not in _FUSED:
            return False
        add, fused = _FUSED[meaning.name]
        user = op.results[0].get_user_of_unique_use()
        if user is None or user.parent is not op.parent or not (other := meaning_of(user)):
            return False
        return other.name == add and self.array.supports(fused)

    def _read_access(self, access: Access, around: Levels) -> None:
        op, address = access.op, access.op.operands[int(access.writes) :]
        indices = [index_of(loop) for loop in self.chain]
        levels, forms = self._levels_of(address), list[Linear]()
        irregular = levels
        if isinstance(op, affine.LoadOp | affine.StoreOp):
            forms = self._forms.subscripts(op)
            if all(isinstance(atom, SSAValue) for form in forms for atom in form.terms):
                irregular = self._levels_of([value for value in address if value not in indices])
        strides = tuple(
            None
            if k in irregular
            else tuple(form.terms.get(indices[k], 0) * step_of(loop) for form in forms)
            for k, loop in enumerate(self.chain)
        )
        key = access.base, access.writes, tuple(form.variable_part for form in forms) or op
        starts = self._streams[key].starts if key in self._streams else frozenset()
        start = tuple(form.constant for form in forms)
        if levels or access.writes:  # the host loads what no loop moves
            self._streams[key] = _Stream(starts | {start}, strides, levels, _sizes(access))
        if access.writes and around - levels:
            self.sums.append(Sum(around - levels, True, True))
