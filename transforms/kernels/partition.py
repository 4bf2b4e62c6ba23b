"""Divides a task between the array and the host. Every innermost loop goes on the array."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.cost import TRIPS, expect_trips, expected_rounds, expected_trips
from ...analysis.loops import is_loop
from ...dialects.context import array_of
from ...dialects.effects import is_speculatable
from ...dialects.location import locate
from ...dialects.neura import KernelOp, LaunchOp, string_attribute
from ...dialects.taskflow import CounterOp, CounterTree, HyperblockOp, nest_of, tasks_in
from ...dialects.taskflow.allocation import array_for
from ...target.array import Array
from ...target.hardware import InstructionLimits
from ...target.instructions.limits import fits, launch_breaches, signed_bits
from ..hyperblocks.construct import wrap_in_hyperblock
from ..hyperblocks.marks import (
    ITERATIONS,
    ON_HOST,
    ORDINARY,
    RARE,
    RECIPE,
    explain_host,
    varying_bound,
)
from ..hyperblocks.to_scf import HostEmitter
from ..hyperblocks.variables import Assignment
from .counted_kernel import KernelBuilder
from .outline import outline
from .round_plan import RoundPlan, changing_in, ops_in, steps_of

_Items = list[CounterTree | Operation]


def _repeats(op: Operation) -> bool:
    return is_loop(op) or isinstance(op, CounterOp | KernelOp | LaunchOp)


def _rounds(tree: CounterTree) -> int:
    return max(1, expected_trips(tree.counter) * max(1, sum(map(_rounds, tree.children))))


def _bounds_fit(counter: CounterOp, limits: InstructionLimits) -> bool:
    """Whether one instruction holds the bounds, with arguments for the literals that it cannot."""
    lower, upper, step = counter.bounds
    # The host raises the upper bound of a loop that may have no trips.
    runs = isinstance(lower, int) and isinstance(upper, int) and lower < upper
    bounds = {lower, upper if runs else None, step}
    narrow = [b for b in bounds if isinstance(b, int) and fits(signed_bits(b), limits.literal_bits)]
    return fits(len(bounds) - len(narrow[: limits.literals]), limits.argument_slots)


def _describe(kernel: KernelOp, loops: Sequence[Operation], rounds: int | None) -> None:
    """Hands what tuning noted on the loops on to their kernel."""
    if rounds is not None:
        expect_trips(kernel, rounds)
    if recipe := next(filter(None, (string_attribute(op, RECIPE) for op in loops)), None):
        kernel.attributes[RECIPE] = StringAttr(recipe)
    if any(RARE in op.attributes for op in loops):
        kernel.attributes[RARE] = UnitAttr()
    if counted := [op for op in loops if ITERATIONS in op.attributes]:
        kernel.attributes[ITERATIONS] = max(counted, key=expected_trips).attributes[ITERATIONS]


class _Partition(HostEmitter):
    """Makes a kernel of each largest subtree that counters can drive. The host runs the rest."""

    def __init__(self, block: Block, items: _Items, array: Array, fuse: bool) -> None:
        super().__init__(block, items)
        self.array, self.fuse = array, fuse

    def emit_tree(self, tree: CounterTree, inits: Assignment, before: Operation) -> Assignment:
        changing = self._hoist_invariants(tree, before)
        if reason := self._why_not_on_counters(tree, changing):
            if TRIPS in tree.counter.attributes:  # only a tuned loop gets remarks
                explain_host(tree.counter, reason)
        else:
            plan = RoundPlan(tree, self.variables)
            if self.fuse or plan.is_perfect:
                return self._emit_kernel(tree, plan, inits, before)
        return super().emit_tree(tree, inits, before)

    def _hoist_invariants(self, root: CounterTree, before: Operation) -> set[SSAValue]:
        """Has the host compute what is the same in all steps. Returns the values that are not."""
        changing = changing_in(root, self.variables)
        for hyperblock in (op for op in root.ops() if isinstance(op, HyperblockOp)):
            steps = self.variables.steps[hyperblock]
            hoisted: set[Operation] = set()
            for op in ops_in(steps):
                if changing.isdisjoint(op.operands) and is_speculatable(op):
                    changing.difference_update(op.results)
                    self.emit_steps([op], before)
                    hoisted.add(op)
            steps[:] = [step for step in steps if isinstance(step, dict) or step not in hoisted]
        return changing

    def _why_not_on_counters(self, root: CounterTree, changing: set[SSAValue]) -> str | None:
        """Counters drive loops that run unconditionally, between bounds known at the launch."""
        counters = [tree.counter for tree in root.walk()]
        array, limits = self.array, self.array.limits
        if not (array.supports("counter") and array.supports("extract_predicate")):
            return "the array has no counter unit"
        for breach in launch_breaches(limits, counters=len(counters)):
            return breach.message("it", limits)
        if not all(_bounds_fit(counter, limits) for counter in counters):
            return "a counter's bounds exceed instruction.literals and .argument_slots"
        if any(mark in c.attributes for c in counters for mark in (ON_HOST, ORDINARY)):
            return "it holds a loop that no counter runs"
        if varying := [c for c in counters if not changing.isdisjoint(c.bounds)]:
            return varying_bound(varying[0])
        ops = ops_in(steps_of(root, self.variables))
        if any(_repeats(inner) for op in ops if op.regions for inner in op.walk()):
            return "it holds a loop that is conditional, or that no counter runs"
        return None

    def _emit_kernel(
        self, tree: CounterTree, plan: RoundPlan, inits: Assignment, before: Operation
    ) -> Assignment:
        outputs = [v for v in inits if self.variables.is_read_after(v, tree)]
        kernel = KernelBuilder(tree, plan, self.current, before).build(inits, outputs)
        rounds = _rounds(tree) if TRIPS in tree.counter.attributes else None
        _describe(kernel, [inner.counter for inner in tree.walk()], rounds)
        return dict(zip(outputs, kernel.results, strict=True))


def _share_one_root(items: _Items) -> _Items:
    """Puts a block's trees, and the code between them, under one counter with a single step."""
    places = [k for k, item in enumerate(items) if isinstance(item, CounterTree)]
    if len(places) < 2:
        return items
    first = items[places[0]]
    assert isinstance(first, CounterTree)
    root = CounterTree(locate(CounterOp(None, [0, 1, 1]), first.counter))
    constants: _Items = []
    span = items[places[0] : places[-1] + 1]
    for is_loose, run in groupby(
        span, lambda item: not isinstance(item, CounterTree | HyperblockOp)
    ):
        group: Sequence[CounterTree | Operation] = list(run)
        if is_loose:
            ops = [op for op in group if isinstance(op, Operation)]
            group = wrap_in_hyperblock(ops)
            constants += (op for op in ops if op.parent is first.counter.parent)
        root.body += (item for item in group if isinstance(item, CounterTree | HyperblockOp))
    return [*items[: places[0]], *constants, root, *items[places[-1] + 1 :]]


@dataclass(frozen=True)
class _MakeKernels(ModulePass):
    fuse: ClassVar[bool]
    """Whether a tree that is no perfect nest becomes one kernel too."""
    share_root: ClassVar[bool] = False
    """Whether the trees of a task become one."""
    keep_summary: ClassVar[bool] = True
    """Whether static counters stay in their task, as in the C++ Neura."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for task in tasks_in(op):
            array, entry = array_for(task, array_of(ctx)), task.body.blocks[0]
            counters = [op for op in entry.ops if isinstance(op, CounterOp)]
            is_static = all(isinstance(b, int) for counter in counters for b in counter.bounds)
            copies: dict[SSAValue, SSAValue] = {}
            summary = [c.clone(copies) for c in counters if is_static and self.keep_summary]
            self._partition(task, array)
            Rewriter.insert_op(summary, InsertPoint.at_start(entry))

    def _partition(self, owner: Operation, array: Array) -> None:
        for block in [block for region in owner.regions for block in region.blocks]:
            if any(isinstance(op, CounterOp | HyperblockOp) for op in block.ops):
                items = nest_of(block)
                if self.share_root and owner.name == "taskflow.task":
                    items = _share_one_root(items)
                _Partition(block, items, array, self.fuse).run()
            for op in [op for op in block.ops if op.regions and not isinstance(op, KernelOp)]:
                if not _runs_as_ordinary_ops(op):
                    self._partition(op, array)
                    continue
                rounds = expected_rounds(op) if TRIPS in op.attributes else None
                _describe(outline([op]), list(op.walk()), rounds)


def _runs_as_ordinary_ops(op: Operation) -> bool:
    """Whether this is a loop for the array that has no counter: a marked or an innermost one."""
    if not is_loop(op) or ON_HOST in op.attributes:
        return False
    inner = [other for other in op.walk() if other is not op and _repeats(other)]
    return all(map(is_loop, inner)) if ORDINARY in op.attributes else not inner


class ConvertTaskflowToNeura(_MakeKernels):
    """Makes a kernel of each hyperblock. The host runs the loops that several of them share.

    A chain of counters goes on the array's counter units. A loop that finds none, or that stands
    whole in its hyperblock, runs as ordinary ops.

        %i = taskflow.counter; taskflow.hyperblock indices(%i) {...}
          ->  neura.kernel { %i = neura.counter; ... }
    """

    name = "convert-taskflow-to-neura"
    fuse = False


class FuseHyperblocks(_MakeKernels):
    """Makes one kernel of a task's hyperblocks, each predicated on its place among the counters.

    Code before a loop runs in that loop's first round, code after it in its last, and values pass
    between rounds as iter_args. The host keeps a loop only if a bound inside it changes as it runs.

        hyperblock indices(%i, %j) {A}; hyperblock indices(%i, %k) {B}
          ->  neura.kernel { counters %i, %j, %k; if active(%j) {A}; if active(%k) {B} }
    """

    name = "fuse-hyperblocks"
    fuse = share_root = True


class OutlineKernels(_MakeKernels):
    """Makes one kernel of each counter tree, as --fuse-hyperblocks does of a whole task.

    So a main loop and its remainder get a configuration each. The host runs the loops that are
    marked `neura.host`, and a loop marked `neura.ordinary` becomes one kernel with no counters.

        hyperblock indices(%i) {A}; hyperblock indices(%j) {B}
          ->  neura.kernel { counter %i; A }; neura.kernel { counter %j; B }
    """

    name = "outline-kernels"
    fuse = True
    keep_summary = False
