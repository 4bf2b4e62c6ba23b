"""If-conversion of a whole unit into one graph. A round runs from one back edge to the next."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from xdsl.dialects.builtin import IntegerAttr, i32
from xdsl.ir import Block, Operation, SSAValue

from ...analysis.cfg import LoopForest
from ...dialects.location import error_at, locate
from ...dialects.neura import (
    ArrayOp,
    BranchOp,
    CondBrOp,
    CtrlMovOp,
    ExtractPredicateOp,
    FusedOp,
    LoadIndexedOp,
    PhiOp,
    PhiStartOp,
    ReserveOp,
    ReturnOp,
    ReturnValueOp,
    ReturnVoidOp,
    StoreIndexedOp,
    UndefOp,
    YieldOp,
)
from ...dialects.semantics import zero_attribute
from ...dialects.xdsl_internals import ops_in
from .guards import Guard, GuardedGraph
from .rounds import Rounds

_Edge = tuple[Guard, Sequence[SSAValue]]


@dataclass
class _Loop:
    """A loop whose header is in the graph, waiting for its back edges."""

    running: SSAValue
    reserves: list[SSAValue]
    is_exclusive: bool
    """Whether all that it carries must be false once it has ended, since it may start again."""
    latches: list[_Edge] = field(default_factory=list)


class Flattener:
    """Moves a unit's ops into one block, in reverse postorder.

    A value that lives across a back edge must be an argument of that loop's header.
    """

    def __init__(
        self, unit: Operation, forest: LoopForest, gate_carried: bool, exclusive_phis: bool = False
    ) -> None:
        self.unit, self.order, self.gate_carried = unit, forest.dominators.order, gate_carried
        self.graph = GuardedGraph(Block(), unit, exclusive_phis)
        self.rounds = Rounds(unit, self.graph)
        self.arrivals: dict[Block, list[_Edge]] = defaultdict(list)
        self.loops: dict[Block, _Loop] = {}
        self.back_edges = {
            loop.header: sum(block in loop.blocks for block in loop.header.predecessors())
            for loop in forest.loops
        }

    def run(self) -> Block:
        if self.rounds.are_counted and self.back_edges:
            raise error_at(self.unit, "a kernel with counters cannot hold a loop of ordinary ops")
        guard = self.rounds.start()
        self.rounds.open_state()
        for block in self.order:
            self.graph.origin = block.first_op or self.unit
            if block is not self.order[0]:
                guard = self._enter(block)
            for op in ops_in(block):
                self.graph.origin = op
                self._add(op, guard)
        return self.graph.block

    def _merge(self, edges: Sequence[_Edge]) -> tuple[Guard, list[SSAValue]]:
        guards = [guard for guard, _ in edges]
        columns = zip(*(values for _, values in edges), strict=True)
        merged = [self.graph.merge(list(zip(guards, column, strict=True))) for column in columns]
        return self.graph.join(guards), merged

    def _enter(self, block: Block) -> Guard:
        guard, values = self._merge(self.arrivals.pop(block))
        if block in self.back_edges:
            guard, values = self._open_loop(block, guard, values)
        for argument, value in zip(block.args, values, strict=True):
            argument.replace_all_uses_with(value)
        return guard

    def _open_loop(
        self, header: Block, entry: Guard, initial: list[SSAValue]
    ) -> tuple[Guard, list[SSAValue]]:
        graph = self.graph
        kind = PhiStartOp if graph.first_round.test in entry.facts else PhiOp
        reserves, values = [], []
        for value in [*reversed(initial), graph.signal(entry)]:
            gated = graph.gate(value, entry)
            reserves.append(graph.emit(ReserveOp(value.type)))
            values.append(graph.phi([gated, reserves[-1]], kind))
        guard = Guard(values.pop())
        is_exclusive = graph.exclusive_phis and kind is PhiOp
        for value in values if self.gate_carried or is_exclusive else ():
            graph.assume(value, guard.facts)
        self.loops[header] = _Loop(reserves.pop(), reserves[::-1], is_exclusive)
        return guard, values[::-1]

    def _close_loop(self, loop: _Loop) -> None:
        guard, values = self._merge(loop.latches)
        graph, is_gated = self.graph, self.gate_carried or loop.is_exclusive
        for reserve, value in zip(loop.reserves, values, strict=True):
            self._feed(reserve, graph.gate(value, guard) if is_gated else value)
        running = graph.signal(guard) if loop.is_exclusive else graph.condition(guard)
        self._feed(loop.running, running or guard.test)

    def _feed(self, reserve: SSAValue, value: SSAValue) -> None:
        self.graph.add(locate(CtrlMovOp(value, reserve), self.graph.origin))

    def _take(self, branch: BranchOp, edge: int, guard: Guard) -> None:
        target, taken = branch.successors[edge], (guard, branch.arguments(edge))
        if (loop := self.loops.get(target)) is None:
            self.arrivals[target].append(taken)
            return
        loop.latches.append(taken)
        if len(loop.latches) == self.back_edges[target]:
            self._close_loop(loop)

    def _add(self, op: Operation, guard: Guard) -> None:
        if isinstance(op, CondBrOp):
            taken = Guard(op.condition, guard)
            self._take(op, 0, taken)
            taken.opposite = Guard(self.graph.negation(op.condition), guard, taken)
            self._take(op, 1, taken.opposite)
        elif isinstance(op, BranchOp):
            self._take(op, 0, guard)
        elif isinstance(op, ReturnOp | YieldOp):
            self._leave(op, guard)
        elif isinstance(op, UndefOp):
            type = op.result.type
            op.result.replace_all_uses_with(self.graph.constant(zero_attribute(type), type))
        elif isinstance(op, ExtractPredicateOp) and op.sources[0] in self.rounds.tests:
            op.result.replace_all_uses_with(self.rounds.tests[op.operands[0]])
        elif isinstance(op, ArrayOp) and not isinstance(op, FusedOp):
            if op.definition.has_effects:
                self._confine(op, guard)
            self.graph.add(op)
        else:
            raise error_at(op, f"'{op.name}' belongs in a dataflow graph, not among branches")

    def _confine(self, op: ArrayOp, guard: Guard) -> None:
        """Makes one source false in the rounds that are not the guard's."""
        graph, sources = self.graph, list(op.sources)
        known = graph.implied_by(sources)
        if guard.facts <= known:
            return
        index = self.rounds.index_implying(guard.facts - known)
        if index and isinstance(op, LoadIndexedOp | StoreIndexedOp):
            # An index of stride 0 passes its predicate on and costs no op.
            op.attributes |= op.layout([*op.strides, 0], op.offset)
            op.sources = [*sources, index]
            return
        if not op.operands:
            raise error_at(op, f"'{op.name}' needs an operand to carry its predicate")
        operands = [source for source in reversed(sources) if isinstance(source, SSAValue)]
        chosen = graph.cheapest_to_gate(operands, guard, known)
        gated = graph.gate(chosen, guard, known)
        op.sources = [gated if source is chosen else source for source in sources]

    def _leave(self, end: ReturnOp | YieldOp, guard: Guard) -> None:
        graph, outputs = self.graph, list(end.outputs)
        if self.rounds.are_counted:
            if outputs and not isinstance(end, YieldOp):
                raise error_at(end, "a function that loop controls drive cannot return values")
            if not isinstance(end, YieldOp):
                return
            outputs, guard = self.rounds.close_state(end), Guard(graph.negation(guard.test))
        elif not outputs:
            signal = graph.signal(guard)
            graph.add(locate(ReturnVoidOp.build([signal]), end))
        for k, output in enumerate(outputs):
            position = {"result": IntegerAttr(k, i32)} if k else {}
            graph.add(locate(ReturnValueOp.build([graph.gate(output, guard)], (), position), end))
