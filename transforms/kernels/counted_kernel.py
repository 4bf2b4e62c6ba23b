"""Flattens a tree of counted loops into one kernel, whose rounds are the steps of its leaves.

Code before an inner loop runs in that loop's first round, and code after it in its last.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from xdsl.dialects import arith, cf
from xdsl.dialects.builtin import IntegerAttr, StringAttr, i1, i32
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from neura.analysis.loops import RUNS
from neura.dialects.location import locate
from neura.dialects.neura import CounterOp, ExtractPredicateOp, KernelOp, UndefOp, YieldOp
from neura.dialects.semantics import constant_of, literal_attribute
from neura.transforms.kernels.loop_tree import LoopTree
from neura.transforms.kernels.outline import make_kernel
from neura.transforms.kernels.round_plan import RoundPlan, Segment

_Condition = Callable[[], SSAValue]
"""Emits a test where it is called: a counter may only be compared once it is known to be active."""


class _KernelBuilder:
    def __init__(self, root: LoopTree) -> None:
        self.root, self.plan = root, RoundPlan(root)
        self.blocks = [Block(arg_types=[value.type for value in self.plan.slot_values])]
        self.state: list[SSAValue] = list(self.blocks[0].args)
        self.counters: dict[SSAValue, SSAValue] = {}
        self.uppers: dict[LoopTree, SSAValue] = {}
        self.runs: dict[LoopTree, list[SSAValue]] = {}
        """For each loop, the host's word that it and those around it have trips."""
        self.is_chain = all(len(tree.children) < 2 for tree in root.walk())

    def build(self) -> KernelOp:
        loop = self.root.loop
        self._count(self.root, None, needs_round=False)
        self._emit_tree(self.root)
        kept = [result for result in loop.results if result.first_use is not None]
        self._add(YieldOp(self.state, [self.state[self.plan.slots[result]] for result in kept]))
        unset = self.plan.slot_values[len(loop.iter_args) :]
        undefined = {
            type: self._host(UndefOp(type)) for type in dict.fromkeys(v.type for v in unset)
        }
        inits = [*loop.iter_args, *(undefined[value.type] for value in unset)]
        kernel = make_kernel(self.blocks, inits, [result.type for result in kept], loop)
        results = dict(zip(kept, kernel.results, strict=True))
        Rewriter.replace_op(loop, kernel, [results.get(result) for result in loop.results])
        return kernel

    def _add(self, op: Operation) -> Operation:
        self.blocks[-1].add_op(locate(op, self.root.loop))
        return op

    def _host(self, op: Operation) -> SSAValue:
        Rewriter.insert_op(locate(op, self.root.loop), InsertPoint.before(self.root.loop))
        return op.results[0]

    def _literal(self, number: int, type: Attribute) -> SSAValue:
        return self._host(
            arith.ConstantOp.create(
                properties={"value": literal_attribute(number, type)}, result_types=[type]
            )
        )

    def _bound(self, bound: SSAValue) -> SSAValue:
        """The bound as the host has it: a literal may stand inside the nest."""
        number = constant_of(bound)
        return bound if number is None else self._literal(number, bound.type)

    def _count(self, tree: LoopTree, parent: LoopTree | None, needs_round: bool) -> None:
        lower, upper, step = map(self._bound, (tree.loop.lb, tree.loop.ub, tree.loop.step))
        self.runs[tree] = list(self.runs[parent]) if parent else []
        if needs_round and not tree.steps and RUNS not in tree.loop.attributes:
            # The code around a loop with no trips still has to run, so give it one idle trip.
            self.runs[tree].append(self._host(arith.CmpiOp(lower, upper, "slt")))
            least = self._host(arith.AddiOp(lower, self._literal(1, lower.type)))
            upper = self._host(arith.MaxSIOp(upper, least))
        self.uppers[tree] = upper
        kind = "leaf" if not tree.children else "relay" if parent else "root"
        attributes: dict[str, Attribute] = {
            "counter_id": IntegerAttr(len(self.counters), i32),
            "counter_type": StringAttr(kind),
        }
        if parent and not self.is_chain:
            attributes["parent_id"] = IntegerAttr(list(self.counters).index(parent.index), i32)
        counter = CounterOp.build([lower, upper, step], [tree.index.type], attributes)
        self.blocks[0].add_op(locate(counter, tree.loop))
        self.counters[tree.index] = counter.result
        for child in tree.children:
            self._count(child, tree, needs_round or any(self.plan.segments[tree]))

    def _is_active(self, leaf: LoopTree) -> list[_Condition]:
        test = partial(ExtractPredicateOp.build, [self.counters[leaf.index]], [i1])
        return [] if self.is_chain else [lambda: self._add(test()).results[0]]

    def _is_first(self, tree: LoopTree) -> SSAValue:
        return self._compare(tree, "eq", self._bound(tree.loop.lb))

    def _is_last(self, tree: LoopTree) -> SSAValue:
        if steps := tree.steps:
            return self._compare(tree, "eq", self._literal(steps[-1], tree.index.type))
        bound = self._host(arith.SubiOp(self.uppers[tree], self._bound(tree.loop.step)))
        return self._compare(tree, "eq" if constant_of(tree.loop.step) == 1 else "sge", bound)

    def _compare(self, tree: LoopTree, kind: str, bound: SSAValue) -> SSAValue:
        return self._add(arith.CmpiOp(self.counters[tree.index], bound, kind)).results[0]

    def _at_edge(self, child: LoopTree, side: int) -> list[_Condition]:
        """The tests for the first (0) or last (-1) round of a loop."""
        path, test = child.edge(side), self._is_last if side else self._is_first
        stepping = [tree for tree in path if not tree.steps or tree.steps[1:]]
        return [*self._is_active(path[-1]), *(partial(test, tree) for tree in stepping)]

    def _emit_tree(self, tree: LoopTree) -> None:
        *leading, last = self.plan.segments[tree]
        for segment, child in zip(leading, tree.children, strict=True):
            self._emit_guarded(tree, segment, self._at_edge(child, 0))
            self._emit_tree(child)
        place = self._at_edge(tree.children[-1], -1) if tree.children else self._is_active(tree)
        self._emit_guarded(tree, last, place)

    def _emit_guarded(self, tree: LoopTree, segment: Segment, place: Sequence[_Condition]) -> None:
        if not segment:
            return
        if not place and not self.runs[tree]:
            self._assign(segment, self._emit_segment(segment))
            return
        before = [self.state[slot] for slot in segment.assignments]
        after = Block(arg_types=[value.type for value in before])
        conditions: list[_Condition | SSAValue] = [*place, *self.runs[tree]]
        for condition in conditions:
            test = condition if isinstance(condition, SSAValue) else condition()
            self._add(cf.ConditionalBranchOp(test, inside := Block(), [], after, before))
            self.blocks.append(inside)
        self._add(cf.BranchOp(after, *self._emit_segment(segment)))
        self.blocks.append(after)
        self._assign(segment, after.args)

    def _assign(self, segment: Segment, values: Sequence[SSAValue]) -> None:
        for slot, value in zip(segment.assignments, values, strict=True):
            self.state[slot] = value

    def _emit_segment(self, segment: Segment) -> list[SSAValue]:
        """Copies the segment's ops. Returns the values that it assigns."""
        slots = self.plan.slots
        known = {v: self.state[slots[v]] for v in self.plan.inputs_of(segment) if v in slots}
        known |= self.counters
        for op in [*self.plan.repeats_for(segment), *segment.ops]:
            self.blocks[-1].add_op(op.clone(known))
        return [known.get(value, value) for value in segment.assignments.values()]


def make_counted_kernel(root: LoopTree) -> KernelOp:
    """Replaces the nest with a kernel that has a counter for each loop."""
    return _KernelBuilder(root).build()


def is_perfect(root: LoopTree) -> bool:
    """Whether the nest is one chain of loops with nothing to run around its innermost body."""
    plan = RoundPlan(root)
    outer = [tree for tree in root.walk() if tree.children]
    return all(len(tree.children) == 1 and not any(plan.segments[tree]) for tree in outer)
