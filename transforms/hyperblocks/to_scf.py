"""--lower-hyperblocks-to-scf"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import scf
from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerType, ModuleOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.location import locate
from ...dialects.neura import UndefOp
from ...dialects.taskflow import (
    CounterOp,
    CounterTree,
    HyperblockOp,
    IterArgOp,
    IterNextOp,
    nest_of,
    tasks_in,
)
from ...dialects.taskflow.nest import blocks_with_counters
from ..editing import (
    constant_before,
    erase,
    insert_before,
    move_before,
    substitute,
    terminator,
)
from .marks import loop_marks
from .variables import Assignment, Step, Variables

_TREE_OPS = (CounterOp, HyperblockOp, IterArgOp, IterNextOp)


class HostEmitter:
    """Replaces the counter trees of a block with `scf.for` loops, whose iter_args are variables."""

    def __init__(self, block: Block, items: Sequence[CounterTree | Operation]) -> None:
        self.block, self.items = block, items
        self.variables = Variables(block, items)
        self.current: dict[SSAValue, SSAValue] = {}
        """What each variable and index holds at the point that is being emitted."""

    def run(self) -> None:
        old = [op for op in self.block.ops if isinstance(op, _TREE_OPS)]
        end = terminator(self.block)
        self._emit(self.items[:-1], end)
        substitute([end], self.current)
        for op in old:
            erase(op)
        for variable, value in self.current.items():  # later blocks of the region may read them
            variable.replace_all_uses_with(value)

    def _emit(self, items: Iterable[CounterTree | Operation], before: Operation) -> None:
        for item in items:
            if isinstance(item, CounterTree):
                self._assign(self.variables.on_entry[item])
                carried = self.variables.through[item]
                inits = {v: self.current.get(v) or _zero(v, before) for v in carried}
                self.current |= self.emit_tree(item, inits, before)
            else:
                steps = self.variables.steps[item] if isinstance(item, HyperblockOp) else [item]
                self.emit_steps(steps, before)

    def emit_steps(self, steps: Iterable[Step], before: Operation) -> None:
        for step in steps:
            if isinstance(step, Operation):
                substitute(step.walk(), self.current)
                move_before(step, before)
            else:
                self._assign(step)

    def _assign(self, assignment: Assignment) -> None:
        self.current |= {v: self.current.get(value, value) for v, value in assignment.items()}

    def emit_tree(self, tree: CounterTree, inits: Assignment, before: Operation) -> Assignment:
        """Emits a loop that starts with `inits`. Returns what the variables hold after it."""
        counter = tree.counter
        lower, upper, step = (
            constant_before(before, b) if isinstance(b, int) else self.current.get(b, b)
            for b in counter.bounds
        )
        body = Block([scf.YieldOp()], arg_types=[IndexType(), *(v.type for v in inits)])
        loop = locate(scf.ForOp(lower, upper, step, list(inits.values()), body), counter)
        loop.attributes |= loop_marks(counter)
        Rewriter.insert_op(loop, InsertPoint.before(before))
        self.current |= zip([counter.index, *inits], body.args, strict=True)
        self._emit(tree.body, end := locate(terminator(body), counter))
        self._assign(self.variables.on_step[tree])
        end.operands = [self.current[variable] for variable in inits]
        return dict(zip(inits, loop.results, strict=True))


def _zero(variable: SSAValue, before: Operation) -> SSAValue:
    """What a result is before it is first computed."""
    kind = variable.type
    if not isinstance(kind, IntegerType | IndexType | AnyFloat):
        return insert_before(before, UndefOp(kind))
    return constant_before(before, 0.0 if isinstance(kind, AnyFloat) else 0, kind)


def lower_hyperblocks(root: Operation) -> None:
    """Leaves `scf.for` loops in place of the counters and hyperblocks under `root`."""
    while blocks := blocks_with_counters(root):
        HostEmitter(blocks[0], nest_of(blocks[0])).run()


@dataclass(frozen=True)
class LowerHyperblocksToScfPass(ModulePass):
    """Turns counters and hyperblocks back into scf.for loops.

    %i = taskflow.counter ...                           %r = scf.for %i = ... iter_args(%s = %z) {
    %r = taskflow.hyperblock indices(%i) iter_args(%z) {      ...
    ^bb0(%index, %s): ...                         ->      scf.yield %next
      taskflow.hyperblock.yield iter_args_next(%next)   }
        results(%next)
    }
    """

    name = "lower-hyperblocks-to-scf"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for task in tasks_in(op):
            lower_hyperblocks(task)
