"""--merge-indirect-updates"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects import affine, arith
from xdsl.dialects.builtin import IntegerType, MemRefType, ModuleOp, NoneAttr
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from ...analysis.access import Access, access_of, data_accesses_in
from ...analysis.dependence import Dependences
from ...analysis.linear import values_in
from ..editing import (
    constant_before,
    erase,
    insert_before,
    is_defined_in,
    move_before,
)
from ..stock.affine_maps import IndexForms, value_of
from .forwarding import cell_of
from .nests import body_ops, index_of, innermost_loops
from .updates import FAMILIES, emit, neutral, select

MOST_MERGED = 6
"""Each update is compared with all those before it, so the ops grow with the square of this."""


class _Update(NamedTuple):
    """`memref[subscripts] = op(memref[subscripts], term)` on integers."""

    load: Access
    op: Operation
    term: SSAValue
    store: Access


def _update_of(store: Access, dependences: Dependences) -> _Update | None:
    value, type = store.value, store.op.operands[1].type
    if not (isinstance(type, MemRefType) and isinstance(type.layout, NoneAttr)):
        return None
    if not (isinstance(value, SSAValue) and isinstance(value.type, IntegerType)):
        return None
    op = value.owner
    if not (isinstance(op, Operation) and op.__class__ in FAMILIES and value.has_one_use()):
        return None
    is_commutative = FAMILIES[op.__class__] is op.__class__
    for old, term in [op.operands, op.operands[::-1]][: 1 + is_commutative]:
        load = access_of(old.owner) if isinstance(old.owner, Operation) else None
        if load is None or load.op.parent is not store.op.parent or not old.has_one_use():
            continue
        cell = cell_of(load, dependences)
        if cell and cell == cell_of(store, dependences) and load.base is store.base:
            return _Update(load, op, term, store)
    return None


def _subscripts(update: _Update, anchor: Operation) -> list[SSAValue]:
    if isinstance(load := update.load.op, affine.LoadOp):
        return [value_of(form, anchor) for form in IndexForms().subscripts(load)]
    return list(load.operands[1:])


def indirect_updates(loop: Operation) -> Iterator[list[_Update]]:
    """For each memref that a loop touches only through such updates, those, in order."""
    dependences, accesses = Dependences(), data_accesses_in(loop)
    position = {op: k for k, op in enumerate(body_ops(loop))}
    groups: dict[object, list[_Update]] = defaultdict(list)
    for store in accesses:
        is_plain = store.writes and store.op in position and store.value is not None
        if is_plain and (update := _update_of(store, dependences)):
            groups[store.base].append(update)
    for group in groups.values():
        own = [access.op for update in group for access in (update.load, update.store)]
        near = [access.op for access in accesses if access.may_alias(group[0].store)]
        values = (v for form in dependences.subscripts(own[0]) for v in values_in(form))
        if near == own and any(is_defined_in(v, loop) and v is not index_of(loop) for v in values):
            yield group


def _merge(updates: list[_Update]) -> None:
    end, kind = updates[-1].store.op, type(updates[0].op)
    type_ = updates[0].term.type
    assert isinstance(type_, IntegerType)
    nothing = constant_before(end, neutral(FAMILIES[kind], type_.bitwidth), type_)
    totals: list[tuple[list[SSAValue], SSAValue]] = []
    for update in updates:
        move_before(update.load.op, end)
        place, earlier = _subscripts(update, end), nothing
        for other, total in totals:
            pairs = zip(place, other, strict=True)
            tests = [insert_before(end, arith.CmpiOp(a, b, "eq")) for a, b in pairs]
            is_same = reduce(lambda a, b: emit(arith.AndIOp, a, b, end), tests)
            earlier = select(is_same, total, earlier, end)
        total = emit(FAMILIES[kind], update.term, earlier, end) if totals else update.term
        totals.append((place, total))
        update.store.op.operands[0] = emit(kind, update.load.op.results[0], total, end)
        erase(update.op)
    for update in updates[:-1]:
        move_before(update.store.op, end)


def merge_indirect_updates(loop: Operation) -> None:
    for group in list(indirect_updates(loop)):
        for _, alike in groupby(group, lambda update: type(update.op)):
            run = list(alike)
            for start in range(0, len(run) - 1, MOST_MERGED):
                _merge(run[start : start + MOST_MERGED])


@dataclass(frozen=True)
class MergeIndirectUpdates(ModulePass):
    """Lets the updates of an unrolled histogram or scatter load together, not one after another.

    This is conflict detection, as in a vectorized scatter. Each update adds in the terms of the
    earlier ones that have its subscript, so N updates take N + 2 cycles of the recurrence through
    memory, and not 3 N. It takes integer sums, products, bitwise ops, minima and maxima.

        %m[%i] += %a; %m[%j] += %b
          ->  %x = %m[%i]; %y = %m[%j]; %m[%i] = %x + %a; %m[%j] = %y + %b + (%i == %j ? %a : 0)
    """

    name = "merge-indirect-updates"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for loop in innermost_loops(op):
            merge_indirect_updates(loop)
