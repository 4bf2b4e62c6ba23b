"""--flatten-loops"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress
from math import ceil, log

from xdsl.context import Context
from xdsl.dialects import affine, arith, scf
from xdsl.dialects.builtin import ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.access import access_of, accesses_in, may_stop
from ...analysis.cost import expect_trips, expected_trips
from ...analysis.dependence import Dependences
from ...analysis.linear import Linear
from ...analysis.loops import RUNS, contains_loop, outermost_loops
from ...dialects.context import array_of
from ...dialects.effects import is_pure, is_speculatable
from ...dialects.location import locate
from ...dialects.neura import value_type
from ..editing import (
    INDEX,
    constant_before,
    erase,
    free_values,
    insert_before,
    op_count,
    terminator,
)
from ..hyperblocks.marks import ON_HOST, explain_host
from ..patterns import apply_patterns
from ..stock.affine_maps import set_bounds, value_of
from ..stock.lower_affine import loop_bounds
from ..stock.unused import remove_unused
from .flat_counted import CountedRound, is_redundant, needed_by, plain_trips, trips_before
from .flat_round import Round
from .flat_while import WhileRound, compare_both_ways, stages_of
from .if_to_select import convert_ifs_in
from .nest_pass import FORM, NestPass, settle
from .nests import (
    affine_loops,
    always_runs,
    body_ops,
    has_bounds_fixed_in,
    innermost_loops,
    step_of,
)
from .replicate import Copy
from .unguard import guards_of, lift, unrotate
from .unroll import check_growth, unroll

_FACTORS = (8, 6, 4, 2)
_OPS_A_TILE = 4
"""The indices' recurrence holds the II at about 5, so this many ops on each tile come for free."""
_OPS_A_MASK = 3
_MOST_IN_SERIES = 2
"""Trips that wait for each other in memory. Two take about as long as the indices' recurrence."""
_LONG_INSPECTION = 24


def _inner_loop(outer: Operation) -> affine.ForOp | scf.ExecuteRegionOp | None:
    """The one loop in a nest that can be flattened, unless counters can drive the two."""
    if not isinstance(outer, affine.ForOp) or step_of(outer) != 1 or ON_HOST in outer.attributes:
        return None
    loops = outermost_loops(outer)
    if len(loops) != 1 or contains_loop(inner := loops[0]) or may_stop(outer):
        return None
    if (guards := guards_of(inner, outer)) is None:
        return None
    # Any of these may have to pass from one round to the next.
    results = (r for op in outer.walk() if not is_speculatable(op) for r in op.results)
    if not all(value_type(result.type) for result in results):
        return None
    if isinstance(inner, affine.ForOp):
        is_irregular = bool(guards) or not has_bounds_fixed_in(inner, outer)
        return inner if is_irregular and step_of(inner) == 1 else None
    return inner if isinstance(inner, scf.ExecuteRegionOp) and stages_of(inner) else None


def _steady_ops(outer: affine.ForOp) -> set[Operation]:
    """The ops of a loop's body that write nothing, and read nothing that the loop writes."""
    dependences = Dependences()
    writes = [access for access in accesses_in(outer) if access.writes]

    def is_steady(op: Operation) -> bool:
        if isinstance(op, scf.IfOp):
            blocks = (block for region in op.regions for block in region.blocks)
            return all(is_steady(inner) for block in blocks for inner in list(block.ops)[:-1])
        if (access := access_of(op)) is None or access.writes:
            return is_pure(op)
        return not any(dependences.can_meet(access, write, [outer]) for write in writes)

    return set(filter(is_steady, body_ops(outer)))


def _for(
    lower: SSAValue, upper: SSAValue, inits: list[SSAValue], body: Block, before: Operation
) -> affine.ForOp:
    types = [init.type for init in inits]
    loop = affine.ForOp.from_region([], [], inits, types, 0, 0, Region(body))
    Rewriter.insert_op(locate(loop, before), InsertPoint.before(before))
    set_bounds(loop, [Linear.of(lower)], [Linear.of(upper)])
    return loop


def _count_rounds(round: Round, trips: SSAValue, factor: int) -> SSAValue | None:
    """Adds an inspector: a loop ahead of the nest that sums up the rounds of all outer trips.

    None if the inner loop's bounds depend on what the nest does.
    """
    outer, block = round.outer, round.outer.body.block
    following: Copy = dict(zip(block.args[1:], terminator(block).operands, strict=True))
    carried: list[SSAValue] = []
    while True:
        wanted = [trips, *(following[argument] for argument in carried)]
        ops = needed_by(wanted, block)
        used = {*wanted, *free_values(ops)}
        if len(now := [argument for argument in following if argument in used]) == len(carried):
            break
        carried = now
    if not ops.issubset(round.steady) or round.inner in ops:
        return None
    body = Block(arg_types=[INDEX, INDEX, *(argument.type for argument in carried)])
    index, total, *own = body.args
    known: Copy = dict(zip((block.args[0], *carried), (index, *own), strict=True))
    body.add_ops([op.clone(known) for op in block.ops if op in ops])
    body.add_op(end := locate(affine.YieldOp.get(), outer))
    trips, *values = (known.get(value, value) for value in wanted)
    some = Linear.of(insert_before(end, arith.MaxSIOp(trips, constant_before(end, 1))))
    rounds = value_of((some + (factor - 1)) // factor, end)
    end.operands = [insert_before(end, arith.AddiOp(total, rounds)), *values]
    inits = [outer.inits[list(following).index(argument)] for argument in carried]
    inspector = _for(*loop_bounds(outer), [constant_before(outer, 0), *inits], body, outer)
    inspector.attributes[FORM] = StringAttr("counts the rounds")
    # It is a small part of the work, and so worth one configuration and no search.
    copies = 4 if expected_trips(outer) >= _LONG_INSPECTION else 2
    expect_trips(inspector, ceil(expected_trips(outer) / copies))
    unroll(inspector, copies, mask=True)
    settle(inspector)
    return inspector.results[0]


def _in_batches(round: Round, upper: SSAValue, rounds_a_trip: float) -> Operation:
    """Each outer trip that is left takes a round at least. The host launches that many, until
    none is left, so a counter drives the rounds and none has to test for the end."""
    outer, types = round.outer, [init.type for init in round.inits]
    test, batch = Block(arg_types=types), Block(arg_types=types)
    more = locate(arith.CmpiOp(test.args[0], upper, "slt"), outer)
    test.add_ops([more, locate(scf.ConditionOp(more.result, *test.args), outer)])
    batch.add_op(end := locate(scf.YieldOp(), outer))
    host = locate(scf.WhileOp(round.inits, types, Region(test), Region(batch)), outer)
    Rewriter.insert_op(host, InsertPoint.before(outer))
    left = insert_before(end, arith.SubiOp(upper, batch.args[0]))
    flat = _for(constant_before(end, 0), left, list(batch.args), round.body, end)
    end.operands = flat.results
    host.attributes[ON_HOST] = flat.attributes[RUNS] = UnitAttr()
    explain_host(host, "it launches the rounds of the flattened nest in batches")
    launches = max(1, ceil(rounds_a_trip * log(max(1, expected_trips(outer)))))
    expect_trips(host, launches)
    expect_trips(flat, ceil(rounds_a_trip * expected_trips(outer) / launches))
    return host


def _flatten_counted(outer: affine.ForOp, inner: affine.ForOp, factor: int) -> Operation:
    plain, guards = plain_trips(inner), guards_of(inner, outer) or []
    counts = [plain is None or not is_redundant(g, plain, outer.body.block) for g in guards]
    tests = list(compress(lift(inner, outer), counts))
    trips, start = trips_before(inner, plain is not None, tests), loop_bounds(inner)[0]
    lower, upper = loop_bounds(outer)
    round = CountedRound(outer, inner, lower, _steady_ops(outer), factor)
    round.build(trips, start, always_runs(inner) and not guards)
    rounds_a_trip = max(1, (expected_trips(inner) + (factor - 1) / 2) / factor)
    if (rounds := _count_rounds(round, trips, factor)) is None:
        return _in_batches(round, upper, rounds_a_trip)
    flat = _for(constant_before(outer, 0), rounds, round.inits, round.body, outer)
    expect_trips(flat, ceil(rounds_a_trip * expected_trips(outer)))
    return flat


def _flatten_while(outer: affine.ForOp, inner: scf.ExecuteRegionOp) -> Operation:
    unrotate(inner)
    remove_unused(outer)
    tests = lift(inner, outer)
    lower, upper = loop_bounds(outer)
    round = WhileRound(outer, inner, lower, _steady_ops(outer))
    round.build(tests)
    host = _in_batches(round, upper, expected_trips(inner))
    apply_patterns(host, compare_both_ways)
    return host


def _best_factor(loop: affine.ForOp, tiles: int) -> int:
    """As many trips as fit a round, while most rounds stay full."""
    most = min(_OPS_A_TILE * tiles // (op_count(loop) - 2 + _OPS_A_MASK), expected_trips(loop) // 3)
    if not Dependences().is_parallel(loop):
        most = min(most, _MOST_IN_SERIES)
    return next((factor for factor in _FACTORS if factor <= most), 1)


@dataclass(frozen=True)
class FlattenLoops(NestPass):
    """Makes one loop of a nest whose inner trips vary, so that the array runs it with no host.

    This is loop flattening. Each round takes a step of the inner loop. The code around that loop
    runs in the rounds in which it starts and ends. If the inner bounds can be read ahead, another
    loop first counts the rounds. Otherwise the host launches them in batches.

        for %i { A; for %j = 0 to n(%i) { B }; C }
          ->  for %round iter_args(%i, %j) {
                if %j == 0 { A }; if %j < n(%i) { B }
                if %j + 1 >= n(%i) { C; yield %i + 1, 0 } else { yield %i, %j + 1 } }
    """

    name = "flatten-loops"

    unroll_factor: int | None = None
    """The trips of a counted inner loop in each round. By default, as many as fill the array."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for loop in [loop for loop in affine_loops(op) if self.may_apply(ctx, loop)]:
            self.rewrite(ctx, loop)

    def may_apply(self, ctx: Context, nest: Operation) -> bool:
        return _inner_loop(nest) is not None

    def rewrite(self, ctx: Context, nest: Operation) -> bool:
        if (inner := _inner_loop(nest)) is None:
            return False
        assert isinstance(nest, affine.ForOp)
        if isinstance(inner, affine.ForOp):
            factor = self.unroll_factor
            factor = _best_factor(inner, len(array_of(ctx).tiles)) if factor is None else factor
            check_growth(inner, factor)
            flat = _flatten_counted(nest, inner, factor)
        else:
            flat, factor = _flatten_while(nest, inner), 1
        form = "flattened" + f", unrolled by {factor} under a mask" * (factor > 1)
        innermost_loops(flat)[0].attributes[FORM] = StringAttr(form)
        settle(flat)
        for result, value in zip(nest.results, flat.results[1:], strict=False):
            result.replace_all_uses_with(value)
        erase(nest)
        convert_ifs_in(flat)
        return True
