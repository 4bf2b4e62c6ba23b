"""Marks each loop with the trips to expect of it, for the cost model."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from xdsl.dialects import affine, arith, cf
from xdsl.dialects.builtin import IndexType, IntegerType
from xdsl.ir import IRNode, Operation, SSAValue
from xdsl.ir.affine import AffineMap

from ...analysis.cost import TYPICAL_SIZE, expect_trips, expected_rounds
from ...analysis.integers import MOST_TRIPS
from ...analysis.linear import Linear, affine_form, values_in
from ...analysis.loop_bounds import loop_bounds_in
from ...analysis.loops import contains_loop, is_loop, outermost_loops
from ...analysis.ranges import Ranges, TaskRanges
from ...dialects.neura import CounterOp, counter_parents, int_attribute
from ...dialects.semantics import constant_of, evaluator_of, meaning_of
from ...target.arithmetic import Trap
from ..editing import is_defined_in
from ..stock.affine_maps import IndexForms
from .nests import has_bounds_fixed_in, index_of, step_of, trip_count

# Neither size is a multiple of 4, so that remainder loops are expected to run.
_SIZE_ALONE, _SIZE_IN_NEST = 250, 30
_VARYING_TRIPS = 12
"""For an inner loop whose trips differ from one run of it to the next."""
_SEARCH_TRIPS = 2
"""For an inner loop that follows links, retries or matches. It tends to end at once."""
_MOST_DEPTH = 6


def told_size(place: IRNode | None) -> int | None:
    """The typical size that the user has given, if any."""
    while place is not None:
        if isinstance(place, Operation) and (size := int_attribute(place, TYPICAL_SIZE)):
            return max(1, size)
        place = place.parent_node
    return None


def typical_size(place: IRNode | None, is_nested: bool) -> int:
    """The guess for a loop's trips or a buffer's side, by whether it is one of several."""
    return told_size(place) or (_SIZE_IN_NEST if is_nested else _SIZE_ALONE)


def _supposed(value: SSAValue, size: int, depth: int = _MOST_DEPTH) -> int:
    """An integer's value, if all that only a run can tell is `size`."""
    op, found = value.owner, constant_of(value)
    if found is None and depth and isinstance(op, Operation):
        on_integers = all(isinstance(type, IntegerType | IndexType) for type in op.operand_types)
        with suppress(Trap):
            compute = evaluator_of(op) if on_integers else None
            found = compute and compute(
                *(_supposed(operand, size, depth - 1) for operand in op.operands)
            )
    return found if isinstance(found, int) else size


def _trips_at(loop: affine.ForOp, size: int) -> int:
    def results(map: AffineMap, operands: Sequence[SSAValue]) -> list[int]:
        numbers = [Linear(_supposed(operand, size)) for operand in operands]
        return [affine_form(result, map.num_dims, numbers).constant for result in map.results]

    lower = max(results(loop.lowerBoundMap.data, loop.lowerBoundOperands))
    upper = min(results(loop.upperBoundMap.data, loop.upperBoundOperands))
    return len(range(lower, min(upper, lower + size**2), step_of(loop)))


def _supposed_trips(loop: affine.ForOp, size: int) -> int:
    trips = _trips_at(loop, size)
    cancel_out = trips == _trips_at(loop, 2 * size) == 1  # as the bounds of `first..last` do
    return size if cancel_out or not trips else trips


def _counts_nothing(loop: Operation, ranges: Ranges) -> bool:
    """Whether this is a loop of branches that has no induction variable."""
    cycles = ranges.evolution.forest(loop.regions[0]).loops
    forms = ((ranges.evolution.form(v), cycle) for cycle in cycles for v in cycle.header.args)
    return bool(cycles) and not any(cycle in form.terms for form, cycle in forms)


def _goes_on_while_equal(loop: Operation) -> bool:
    """Whether a loop of branches ends unless two values are equal. As Ball and Larus's branch
    heuristics have it, they rarely are: most matches of a pattern fail at once."""
    blocks = loop.regions[0].blocks
    for end in (block.last_op for block in blocks):
        if isinstance(end, cf.ConditionalBranchOp) and isinstance(end.cond.owner, arith.CmpiOp):
            meaning = meaning_of(end.cond.owner)
            unequal = {"eq": end.else_block, "ne": end.then_block}.get(
                meaning.kind if meaning else ""
            )
            if unequal is blocks[-1]:
                return True
    return False


def _is_triangular(loop: affine.ForOp, nest: Operation) -> bool:
    """Whether a loop's trips change with the indices around it, and with nothing else."""
    extents = loop_bounds_in(IndexForms(), loop).extents
    indices = {index_of(op) for op in nest.walk() if isinstance(op, affine.ForOp)}
    changing = [{v for v in values_in(form) if is_defined_in(v, nest)} for form in extents]
    return all(values and values <= indices for values in changing)


def guess_trips(nest: Operation) -> None:
    size = typical_size(nest, contains_loop(nest))
    ranges = Ranges()
    for loop in filter(is_loop, nest.walk()):
        trips = size if loop is nest else _VARYING_TRIPS
        if loop is not nest and (_counts_nothing(loop, ranges) or _goes_on_while_equal(loop)):
            trips = _SEARCH_TRIPS
        if isinstance(loop, affine.ForOp) and (loop is nest or has_bounds_fixed_in(loop, nest)):
            trips = _supposed_trips(loop, size)
        elif isinstance(loop, affine.ForOp) and _is_triangular(loop, nest):
            trips = max(1, size * 3 // 5)  # above the mean, since most of the work is in long rows
        known = trip_count(loop) if isinstance(loop, affine.ForOp) else None
        known = ranges.mean_trips(loop) if known is None else known
        expect_trips(loop, trips if known is None else min(known, MOST_TRIPS))


def guess_rounds(kernel: Operation) -> int:
    """The rounds of a kernel that came ready made: by its counters, or else by its loops."""
    parents, ranges = counter_parents(kernel), TaskRanges()
    guess = typical_size(kernel, len(parents) > 1)
    if not parents:
        nests = outermost_loops(kernel)
        return sum(expected_rounds(nest) for nest in nests) or guess
    inside: dict[CounterOp | None, int] = dict.fromkeys([None, *parents], 0)
    for counter, parent in reversed(parents.items()):
        trips = ranges.mean_trips(counter)
        trips = guess if trips is None else trips
        inside[parent] += max(1, trips * max(1, inside[counter]))
    return inside[None]
