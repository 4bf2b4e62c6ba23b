"""Predicts what a factor for every loop of a nest would give, from the loops alone.

There are too many combinations for trials, so the ops are counted instead: an op is copied
by the factor of each loop that it depends on, and an access once for each address that it has.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from math import ceil, prod
from typing import NamedTuple

from xdsl.dialects import affine
from xdsl.dialects.builtin import AnyFloat, i64
from xdsl.ir import Operation, SSAValue

from ...analysis.access import Access, access_of, accesses_in
from ...analysis.cost import launch_cycles
from ...analysis.linear import Linear
from ...analysis.loops import is_loop
from ...dialects.semantics import meaning_of
from ...mapping.bounds import resource_bound
from ...target.array import Array
from ...target.timing import Timing
from ..editing import INDEX, terminator
from ..loops.block import Block
from ..loops.nests import body_ops, index_of, step_of
from ..loops.peel import Chain, can_peel
from ..loops.unroll_jam import can_jam
from ..stock.affine_maps import IndexForms
from .factors import LARGEST_FACTOR, Extent

Factors = tuple[int, ...]
Levels = frozenset[int]
"""Loops of the chain, by their depth."""

_FUSED = {"mul": ("add", "mul_add"), "fmul": ("fadd", "fmul_fadd")}
_MOST_BLOCKED = 4
"""Loops with a factor. More gain little, and their combinations grow fast."""
_GUARD_OPS = 4
"""The tests for a reduction loop's first and last trips, and the grants on them."""
_LAUNCH_STEPS = 12
"""About the steps of a round besides its II, with the host's ops for the launch."""


class _Stream(NamedTuple):
    """The loads, or the stores, of one buffer whose subscripts differ only by constants."""

    starts: frozenset[tuple[int, ...]]
    strides: tuple[tuple[int, ...] | None, ...]
    """What a trip of each loop adds to the subscripts. None where that is no constant."""
    levels: Levels


class _Sum(NamedTuple):
    """A value that some loops keep updating, in an iter_arg or in memory."""

    levels: Levels
    is_in_memory: bool
    is_ordered: bool


def _addresses(stream: _Stream, factors: Factors) -> int:
    """In a convolution the copies overlap, so there are fewer addresses than copies."""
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
    return copies * len(found)


def _is_addressing(op: Operation, levels: Levels) -> bool:
    """Whether the op is taken to fold into the accesses, as the start of a row does."""
    return op.result_types == (INDEX,) or (op.result_types == (i64,) and len(levels) == 1)


class Blocking:
    """The model of one nest, for which `may_block` holds."""

    def __init__(self, chain: Chain, extents: Sequence[Extent], array: Array) -> None:
        self.chain, self.extents, self.array = chain, extents, array
        self.sums: list[_Sum] = []
        self._levels: dict[SSAValue, Levels] = {}
        self._streams: dict[object, _Stream] = {}
        self._ops = Counter[tuple[frozenset[int], Levels]]()
        """How many ops there are for each set of tiles, by the loops that copy them."""
        self._everywhere = frozenset(array.tile_by_id)
        self._writes = [access for access in accesses_in(chain[0]) if access.writes]
        self._forms = IndexForms()
        self._can_peel = cache(lambda level: can_peel(chain, level))
        self._can_jam = cache(lambda level: can_jam(chain[level], LARGEST_FACTOR))
        self._addresses = cache(_addresses)
        self._kernel = cache(self._predict_kernel)
        self._read(0)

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
                self._ops[tiles or self._everywhere, levels] += 1
            self._levels |= dict.fromkeys(op.results, levels)
        if loop is self.chain[-1]:
            carrying = Levels(k for k, each in enumerate(self.chain) if each.results)
            for value in terminator(loop.body.block).operands:
                self.sums.append(_Sum(carrying, False, isinstance(value.type, AnyFloat)))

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
            self._streams[key] = _Stream(starts | {start}, strides, levels)
        if access.writes and around - levels:
            self.sums.append(_Sum(around - levels, True, True))

    def _predict_kernel(self, factors: Factors) -> tuple[int, int]:
        """The ops and the II."""
        trips = [
            e.trips // n if e.is_known else 0 for e, n in zip(self.extents, factors, strict=True)
        ]
        left = [k for k, count in enumerate(trips) if count != 1]
        demand, recurrence = Counter({self._everywhere: len(left)}), 1
        for (tiles, levels), count in self._ops.items():
            demand[tiles] += count * prod(factors[k] for k in levels)
        for stream in self._streams.values():
            own = tuple(n if k in stream.levels else 1 for k, n in enumerate(factors))
            demand[self.array.tiles_for("load")] += (count := self._addresses(stream, own))
            demand[self._everywhere] += count > 2  # they share a gep
        for each in (each for each in self.sums if each.levels.intersection(left)):
            updates = prod(factors[k] for k in each.levels)
            between = prod(max(1, n) for n in trips[max(each.levels.intersection(left)) + 1 :])
            if left[-1] in each.levels:  # a phi for each cell
                cells = prod(factors) // updates
                demand[self._everywhere] += cells * (1 if each.is_ordered else 2)
                demand[self._everywhere] += _GUARD_OPS * len(each.levels.intersection(left))
            steps = updates + 1 + each.is_in_memory if each.is_ordered else 2
            recurrence = max(recurrence, ceil(steps / between))
        return demand.total(), max(recurrence, resource_bound(demand)[0])

    def _choices(self, level: int, inner: Factors) -> list[int]:
        """The factors for a loop, given those of the loops inside it."""
        trips, is_known = self.extents[level]
        has_loops = any(
            e != (n, True) for e, n in zip(self.extents[level + 1 :], inner, strict=True)
        )
        if has_loops and not self._can_jam(level):
            return [1]
        most = min(LARGEST_FACTOR, trips // (2 if level == 0 else 1))
        return [
            n
            for n in range(1, max(1, most) + 1)
            if n == 1
            or (is_known and trips % n == 0)
            or (n.bit_count() == 1 and 2 * n <= trips and self._can_peel(level))
        ]

    def _combinations(self, most_copies: int, inner: Factors = ()) -> Iterator[Factors]:
        if (level := len(self.chain) - len(inner) - 1) < 0:
            yield inner
            return
        for factor in self._choices(level, inner):
            factors = (factor, *inner)
            if factor <= most_copies and sum(n > 1 for n in factors) <= _MOST_BLOCKED:
                yield from self._combinations(most_copies // factor, factors)

    def predictions(self, most_ops: int) -> Iterator[tuple[float, int, Factors]]:
        """The cycles and ops, with those of the trips left over, of each blocking that may fit."""
        for factors in self._combinations(most_ops):
            ops, ii = self._kernel(factors)
            if ops > most_ops or ii > self.array.ctrl_mem_items or max(factors) == 1:
                continue
            pairs = enumerate(zip(self.extents, factors, strict=True))
            uneven = [k for k, (e, n) in pairs if n > 1 and (not e.is_known or e.trips % n)]
            yield *self._predict_nest(Block(factors, tuple(uneven)), {}), factors

    def _predict_nest(self, plan: Block, left_over: dict[int, float]) -> tuple[float, int]:
        """The cycles and ops. `left_over` has the trips of the loops that are remainders."""
        ops, ii = self._kernel(plan.factors)
        trips = (e.blocks(n) for e, n in zip(self.extents, plan.factors, strict=True))
        rounds = prod(left_over.get(k, count) for k, count in enumerate(trips))
        timing, rule = Timing(ii, ii + _LAUNCH_STEPS), self.array.timing_rule
        cycles = launch_cycles(rule, timing, rounds) + rule.load(timing)
        for level in plan.peeled:
            own = {level: self.extents[level].left_over(plan.factors[level])}
            more_cycles, more_ops = self._predict_nest(plan.rest(level), left_over | own)
            cycles, ops = cycles + more_cycles, ops + more_ops
        return cycles, ops
