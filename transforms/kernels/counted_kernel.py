"""Flattens a counter tree into one kernel, whose rounds are the steps of its leaves.

This is loop coalescing by if-conversion: code before an inner loop runs in that loop's first round,
and code after it in its last.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from xdsl.dialects import arith, cf
from xdsl.dialects.builtin import IntegerAttr, StringAttr, i1, i32
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.linear import Linear
from ...analysis.loop_bounds import loop_bounds_in
from ...analysis.loops import RUNS
from ...analysis.ranges import Ranges
from ...dialects.location import locate
from ...dialects.neura import CounterOp, ExtractPredicateOp, KernelOp, UndefOp, YieldOp
from ...dialects.semantics import constant_of
from ...dialects.taskflow import CounterTree
from ...dialects.taskflow.hyperblock import Bound
from ..editing import INDEX, constant_before
from ..hyperblocks.variables import Assignment
from .outline import make_kernel
from .round_plan import RoundPlan, Segment, assigned_in

_Condition = Callable[[], SSAValue]
"""Emits a test where it is called: a counter may only be compared once it is known to be active."""


def _edge(tree: CounterTree, side: int) -> list[CounterTree]:
    """The loops from this one down to its first (0) or last (-1) leaf."""
    return [tree, *(_edge(tree.children[side], side) if tree.children else [])]


class KernelBuilder:
    """`outside` has the host's value for each variable and index of the loops around the tree."""

    def __init__(
        self,
        root: CounterTree,
        plan: RoundPlan,
        outside: Mapping[SSAValue, SSAValue],
        before: Operation,
    ) -> None:
        self.root, self.plan, self.outside, self.before = root, plan, outside, before
        self.blocks: list[Block] = []
        self.state: Assignment = {}
        self.counters: dict[SSAValue, SSAValue] = {}
        self.bounds: dict[CounterTree, tuple[SSAValue, SSAValue, SSAValue]] = {}
        """What each counter on the array counts from, to and by."""
        self.ranges = Ranges()
        self.runs: dict[CounterTree, list[SSAValue]] = {}
        """For each loop, the host's tests that it and those around it have trips."""
        self.is_chain = all(len(tree.children) < 2 for tree in root.walk())

    def build(self, inits: Assignment, outputs: Sequence[SSAValue]) -> KernelOp:
        """Inserts a kernel that starts from `inits`, and gives the variables in `outputs`."""
        # Result k is iter_arg k. That still tells its init once equal next values are merged.
        variables = dict.fromkeys([*outputs, *self.plan.state])
        self.blocks = [Block(arg_types=[variable.type for variable in variables])]
        self.state = dict(zip(variables, self.blocks[0].args, strict=True))
        self._count(self.root, None, needs_round=False)
        self._emit_tree(self.root)
        self._add(YieldOp(list(self.state.values()), [self.state[v] for v in outputs]))
        unset = dict.fromkeys(v.type for v in self.state if v not in inits)
        undefined = {type: self._host(UndefOp(type)) for type in unset}
        starts = [inits.get(variable) or undefined[variable.type] for variable in self.state]
        kernel = make_kernel(self.blocks, starts, [v.type for v in outputs], self.root.counter)
        Rewriter.insert_op(kernel, InsertPoint.before(self.before))
        return kernel

    def _add(self, op: Operation) -> Operation:
        self.blocks[-1].add_op(locate(op, self.root.counter))
        return op

    def _host(self, op: Operation) -> SSAValue:
        Rewriter.insert_op(locate(op, self.root.counter), InsertPoint.before(self.before))
        return op.results[0]

    def _on_host(self, bound: Bound) -> SSAValue:
        if isinstance(bound, int):
            return constant_before(self.before, bound)
        return self.outside.get(bound, bound)

    def _steps(self, tree: CounterTree) -> range | None:
        """The values of the index, where the bounds are literals."""
        return loop_bounds_in(self.ranges.evolution, tree.counter).indices

    def _count(self, tree: CounterTree, parent: CounterTree | None, needs_round: bool) -> None:
        lower, upper, step = map(self._on_host, tree.counter.bounds)
        self.runs[tree] = list(self.runs[parent]) if parent else []
        if needs_round and not self._steps(tree) and RUNS not in tree.counter.attributes:
            # The code around a loop with no trips still has to run, so give it one idle trip.
            self.runs[tree].append(self._host(arith.CmpiOp(lower, upper, "slt")))
            if self._may_wrap(lower, Linear(1)):
                lower = self._host(arith.MinSIOp(lower, self._on_host(2**63 - 2)))
            least = self._host(arith.AddiOp(lower, self._on_host(1)))
            upper = self._host(arith.MaxSIOp(upper, least))
        self.bounds[tree] = lower, upper, step
        kind = "leaf" if not tree.children else "relay" if parent else "root"
        attributes: dict[str, Attribute] = {
            "counter_id": IntegerAttr(len(self.counters), i32),
            "counter_type": StringAttr(kind),
        }
        if parent and not self.is_chain:
            number = list(self.counters).index(parent.counter.index)
            attributes["parent_id"] = IntegerAttr(number, i32)
        counter = CounterOp.build([lower, upper, step], [INDEX], attributes)
        self.blocks[0].add_op(locate(counter, tree.counter))
        self.counters[tree.counter.index] = counter.result
        for child in tree.children:
            self._count(child, tree, needs_round or any(self.plan.segments[tree]))

    def _is_active(self, leaf: CounterTree) -> list[_Condition]:
        test = partial(ExtractPredicateOp.build, [self.counters[leaf.counter.index]], [i1])
        return [] if self.is_chain else [lambda: self._add(test()).results[0]]

    def _is_first(self, tree: CounterTree) -> SSAValue:
        return self._compare(tree, "eq", self.bounds[tree][0])

    def _is_last(self, tree: CounterTree) -> SSAValue:
        if steps := self._steps(tree):
            return self._compare(tree, "eq", self._on_host(steps[-1]))
        lower, upper, step = self.bounds[tree]
        if constant_of(step) == 1:  # `upper` is above `lower`, so this cannot wrap
            return self._compare(tree, "eq", self._host(arith.SubiOp(upper, step)))
        back = self.ranges.evolution.form(step) * -1
        if self._may_wrap(upper, back) and self._may_wrap(lower, back):
            upper = self._host(
                arith.MaxSIOp(upper, self._host(arith.AddiOp(step, self._on_host(-(2**63)))))
            )
        return self._compare(tree, "sge", self._host(arith.SubiOp(upper, step)))

    def _may_wrap(self, value: SSAValue, offset: Linear) -> bool:
        return not self.ranges.is_exact(self.ranges.evolution.form(value) + offset)

    def _compare(self, tree: CounterTree, kind: str, bound: SSAValue) -> SSAValue:
        return self._add(arith.CmpiOp(self.counters[tree.counter.index], bound, kind)).results[0]

    def _at_edge(self, child: CounterTree, side: int) -> list[_Condition]:
        """The tests for the first (0) or last (-1) round of a loop."""
        path, test = _edge(child, side), self._is_last if side else self._is_first
        stepping = [tree for tree in path if not (steps := self._steps(tree)) or steps[1:]]
        return [*self._is_active(path[-1]), *(partial(test, tree) for tree in stepping)]

    def _emit_tree(self, tree: CounterTree) -> None:
        *leading, last = self.plan.segments[tree]
        for segment, child in zip(leading, tree.children, strict=True):
            self._emit_guarded(tree, segment, self._at_edge(child, 0))
            self._emit_tree(child)
        place = self._at_edge(tree.children[-1], -1) if tree.children else self._is_active(tree)
        self._emit_guarded(tree, last, place)

    def _emit_guarded(
        self, tree: CounterTree, segment: Segment, place: Sequence[_Condition]
    ) -> None:
        conditions: list[_Condition | SSAValue] = [*place, *self.runs[tree]]
        if not segment or not conditions:
            self.state |= self._emit_segment(segment)
            return
        assigned = assigned_in(segment)
        unchanged = [self.state[variable] for variable in assigned]
        after = Block(arg_types=[variable.type for variable in assigned])
        for condition in conditions:
            test = condition if isinstance(condition, SSAValue) else condition()
            self._add(cf.ConditionalBranchOp(test, inside := Block(), [], after, unchanged))
            self.blocks.append(inside)
        self._add(cf.BranchOp(after, *self._emit_segment(segment).values()))
        self.blocks.append(after)
        self.state |= zip(assigned, after.args, strict=True)

    def _emit_segment(self, segment: Segment) -> Assignment:
        """Copies the segment's ops. Returns what it leaves in the variables that it assigns."""
        known = {**self.outside, **self.state, **self.counters}
        for step in [*self.plan.rematerialized_for(segment), *segment]:
            if isinstance(step, Operation):
                self.blocks[-1].add_op(step.clone(known))
            else:
                known |= {variable: known.get(value, value) for variable, value in step.items()}
        return {variable: known[variable] for variable in assigned_in(segment)}
