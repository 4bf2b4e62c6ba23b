"""The rounds of a kernel that counters drive: what runs in each, and what is carried between."""

from __future__ import annotations

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import BlockArgument, Operation, SSAValue

from ...dialects.location import error_at, locate
from ...dialects.neura import (
    BranchOp,
    ConstantOp,
    CounterOp,
    CtrlMovOp,
    ExtractPredicateOp,
    KernelOp,
    LoopControlOp,
    PhiStartOp,
    ReserveOp,
    UndefOp,
    YieldOp,
    counter_parents,
    predicated,
    spine,
)
from ...dialects.semantics import zero_attribute
from .guards import BOOLEAN, Facts, Guard, GuardedGraph
from .promote_arguments import argument_name


class Rounds:
    """Follows a unit's counters or loop controls as they are added to the graph."""

    def __init__(self, unit: Operation, graph: GuardedGraph) -> None:
        self.unit, self.graph = unit, graph
        self.parents = counter_parents(unit)
        self.controls = [
            op for op in unit.regions[0].blocks[0].ops if isinstance(op, LoopControlOp)
        ]
        self.tests: dict[SSAValue, SSAValue] = {}
        """For each index, the condition that its loop is running."""
        self._state: list[tuple[SSAValue, SSAValue]] = []

    @property
    def are_counted(self) -> bool:
        return bool(self.parents or self.controls)

    def start(self) -> Guard:
        """Moves the counting ops to the graph. Returns the rounds in which the body runs."""
        for counter, parent in self.parents.items():
            self._move(counter)
            test = self.graph.emit(ExtractPredicateOp.build([counter.result], [BOOLEAN]))
            self._count(counter.result, test, parent.result if parent else None)
        outer = None
        for control in self.controls:
            self._move(control)
            self._count(control.index, control.valid, outer)
            outer = control.index
        if not self.are_counted:
            return self.graph.first_round
        if self.parents and (shared := spine(self.parents)) is not None:
            outer = shared.result
        if outer is None:
            raise error_at(self.unit, "the counters of a kernel must have one root")
        return Guard(self.tests[outer])

    def _move(self, op: CounterOp | LoopControlOp) -> None:
        for operand in op.operands:
            owner = operand.owner
            if isinstance(owner, Operation) and owner.parent is not self.graph.block:
                if not isinstance(owner, ConstantOp):
                    raise error_at(op, f"the bounds of '{op.name}' must be literals or arguments")
                self.graph.add(owner)
        self.graph.add(op)

    def _count(self, index: SSAValue, test: SSAValue, outer: SSAValue | None) -> None:
        facts = self.graph.implied_by([outer] if outer else []) | {test}
        self.graph.assume(index, facts)
        self.graph.assume_test(test, facts)
        self.tests[index] = test

    def index_implying(self, facts: Facts) -> SSAValue | None:
        """The outermost index that is true only where all `facts` hold, if one is."""
        return next((i for i in self.tests if facts <= self.graph.implied_by([i])), None)

    def open_state(self) -> None:
        """Replaces the kernel's iter_args with values that are carried from round to round."""
        if not isinstance(kernel := self.unit, KernelOp):
            return
        ends = kernel.ends
        if self.are_counted and len(ends) != 1:
            raise error_at(kernel, f"a kernel with counters has one yield, not {len(ends)}")
        for k, argument in enumerate(kernel.iter_args):
            assert isinstance(argument, BlockArgument)
            value = self.graph.constant(StringAttr(argument_name(argument)), argument.type)
            if self.are_counted:
                is_result = ends[0].iter_args_next[k] in ends[0].outputs
                is_set_before_use = isinstance(kernel.iter_args_init[k].owner, UndefOp) and all(
                    isinstance(use.operation, BranchOp | YieldOp) for use in argument.uses
                )
                self._state.append(self._carry(value, is_set_before_use and not is_result))
                value = self._state[-1][1]
            argument.replace_all_uses_with(value)

    def _carry(self, initial: SSAValue, may_start_false: bool) -> tuple[SSAValue, SSAValue]:
        """A reserve, and the value that it gives each round."""
        if not may_start_false:
            initial = self.graph.gate(initial, self.graph.first_round)
        reserve = self.graph.emit(ReserveOp(initial.type))
        value = reserve if may_start_false else self.graph.phi([initial, reserve], PhiStartOp)
        return reserve, value

    def close_state(self, end: YieldOp) -> list[SSAValue]:
        """Feeds the next round. Returns what holds the results in the round after the last."""
        state, nexts = list(self._state), list(end.iter_args_next)
        for output in end.outputs:
            if output not in nexts:
                zero = self.graph.constant(zero_attribute(output.type), predicated(output.type))
                state.append(self._carry(zero, may_start_false=False))
                nexts.append(output)
        for (reserve, _), value in zip(state, nexts, strict=True):
            self.graph.add(locate(CtrlMovOp(value, reserve), end))
        numbers = [end.iter_arg_of(k) for k in range(len(end.outputs))]
        pairs = zip(numbers, end.outputs, strict=True)
        return [state[nexts.index(output) if k is None else k][1] for k, output in pairs]
