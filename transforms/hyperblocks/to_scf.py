"""--lower-hyperblocks-to-scf"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import (
    AnyFloat,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    ModuleOp,
)
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from neura.dialects.location import error_at, locate
from neura.dialects.taskflow import CounterOp, HyperblockOp, Loop, TaskOp, nest_of, tasks_in
from neura.dialects.taskflow.nest import counters_around, triggers_of
from neura.transforms.editing import substitute


def loop_marks(op: Operation) -> dict[str, Attribute]:
    """The attributes that go with a loop whichever op stands for it."""
    return {key: value for key, value in op.attributes.items() if key.startswith("neura.")}


def rebuild_loops(task: TaskOp) -> None:
    """Leaves the task with `scf.for` loops in place of its counters and hyperblocks."""
    block = task.body.blocks[0]
    old = [op for op in block.ops if isinstance(op, CounterOp | HyperblockOp)]
    if not old:
        return
    items = nest_of(task.body)
    builder = _LoopBuilder([op for op in old if isinstance(op, HyperblockOp)])
    for op in list(block.ops):
        op.detach()
    builder.emit(items, block)
    for op in old:
        op.drop_all_references()


def _carry_scope(hyperblock: HyperblockOp, loops: int) -> int:
    """How many of the loops around the hyperblock its iter_args do not carry through."""
    depth = hyperblock.carry_depth
    return 0 if depth is None else loops - depth.value.data


def _place_of_use(user: Operation, operand: int) -> list[CounterOp]:
    """The loops that are running when the operand is read."""
    if isinstance(user, CounterOp):
        return counters_around(user.outer)
    if isinstance(user, HyperblockOp):
        chain = triggers_of(user)
        return chain[: _carry_scope(user, len(chain))]
    around: Operation | None = user
    while around is not None and not isinstance(around, HyperblockOp | TaskOp):
        around = around.parent_op()
    return triggers_of(around) if isinstance(around, HyperblockOp) else []


def _loops_shared_with_users(result: OpResult, chain: list[CounterOp]) -> int:
    places = (_place_of_use(use.operation, use.index) for use in result.uses)
    return min((len(set(place) & set(chain)) for place in places), default=len(chain))


class _LoopBuilder:
    """Moves hyperblocks' ops into loops, which carry every value that outlives a step."""

    def __init__(self, hyperblocks: list[HyperblockOp]) -> None:
        self.current: dict[SSAValue, SSAValue] = {}
        self.carried: dict[CounterOp, list[SSAValue]] = defaultdict(list)
        self.twins: dict[SSAValue, SSAValue] = {}  # iter_arg -> the result that always equals it
        for hyperblock in hyperblocks:
            self._plan(hyperblock)

    def _plan(self, hyperblock: HyperblockOp) -> None:
        chain, end = triggers_of(hyperblock), hyperblock.terminator
        scope = _carry_scope(hyperblock, len(chain))
        for counter in chain[scope:]:
            self.carried[counter] += hyperblock.carried_arguments
        for number, result in enumerate(hyperblock.outputs):
            shared = _loops_shared_with_users(result, chain)
            if shared == len(chain):
                continue
            first, last = 0, len(chain)
            if hyperblock.initial_value(number) is not None:
                first = scope if shared >= scope else 0
                if end.outputs[number] is end.iter_args_next[number]:
                    self.twins[hyperblock.carried_arguments[number]] = result
                    last = scope
            for counter in chain[first:last]:
                self.carried[counter].append(result)

    def emit(self, items: Sequence[Loop | Operation], block: Block) -> None:
        for item in items:
            if isinstance(item, Loop):
                self._emit_loop(item, block)
            elif isinstance(item, HyperblockOp):
                self._emit_hyperblock(item, block)
            else:
                substitute(item.walk(), self.current)
                block.add_op(item)

    def _emit_loop(self, loop: Loop, block: Block) -> None:
        counter, slots = loop.counter, self.carried[loop.counter]
        lower, upper, step = (self._bound(bound, counter, block) for bound in counter.bounds)
        for hyperblock in loop.restarts:
            self._restart(hyperblock)
        inits = [self.current.get(slot) or _zero(slot, block) for slot in slots]
        body = Block(arg_types=[IndexType(), *(slot.type for slot in slots)])
        self._assign([counter.index, *slots], body.args)
        self.emit(loop.body, body)
        body.add_op(scf.YieldOp(*(self.current[slot] for slot in slots)))
        new = scf.ForOp(lower, upper, step, inits, body)
        new.attributes |= loop_marks(counter)
        locate(new, counter)
        block.add_op(new)
        self._assign(slots, new.results)

    def _emit_hyperblock(self, hyperblock: HyperblockOp, block: Block) -> None:
        if not hyperblock.indices:
            self._restart(hyperblock)
        self._assign(hyperblock.index_arguments, [self.current[i] for i in hyperblock.indices])
        carried, end = hyperblock.carried_arguments, hyperblock.terminator
        substitute(hyperblock.body.walk(), self.current)
        yielded: Sequence[SSAValue] = tuple(end.operands)
        if len(hyperblock.body.blocks) == 1:
            body = hyperblock.body.block
            block.add_ops([body.detach_op(op) for op in list(body.ops)[:-1]])
        else:
            yielded = _move_to_execute_region(hyperblock, block).results
        self._assign([*carried, *hyperblock.outputs], yielded)

    def _restart(self, hyperblock: HyperblockOp) -> None:
        inits = [self.current.get(init, init) for init in hyperblock.iter_args]
        self._assign(hyperblock.carried_arguments, inits)
        for number, result in enumerate(hyperblock.outputs):
            if hyperblock.initial_value(number) is not None:
                self.current[result] = inits[number]

    def _assign(self, slots: Sequence[SSAValue], values: Sequence[SSAValue]) -> None:
        for slot, value in zip(slots, values, strict=True):
            self.current[slot] = value
            if slot in self.twins:
                self.current[self.twins[slot]] = value

    def _bound(self, bound: int | SSAValue, counter: CounterOp, block: Block) -> SSAValue:
        if not isinstance(bound, int):
            return self.current.get(bound, bound)
        constant = arith.ConstantOp(IntegerAttr.from_index_int_value(bound))
        locate(constant, counter)
        block.add_op(constant)
        return constant.result


def _move_to_execute_region(hyperblock: HyperblockOp, block: Block) -> scf.ExecuteRegionOp:
    """Gives a body with several blocks an op to stand in. Its arguments have no uses left."""
    end, entry = hyperblock.terminator, hyperblock.body.blocks[0]
    types = end.operand_types
    Rewriter.replace_op(end, scf.YieldOp(*end.operands))
    for argument in reversed(entry.args):
        entry.erase_arg(argument)
    region = scf.ExecuteRegionOp(
        types, Rewriter.move_region_contents_to_new_regions(hyperblock.body)
    )
    locate(region, hyperblock)
    block.add_op(region)
    return region


def _zero(result: SSAValue, block: Block) -> SSAValue:
    """What a hyperblock's result is before its first run."""
    kind = result.type
    if isinstance(kind, IntegerType | IndexType):
        constant = arith.ConstantOp(IntegerAttr(0, kind))
    elif isinstance(kind, AnyFloat):
        constant = arith.ConstantOp(FloatAttr(0.0, kind))
    else:
        assert isinstance(result, OpResult)
        raise error_at(result.op, f"a result that leaves its loop is a number, not a {kind}")
    block.add_op(constant)
    return constant.result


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
            rebuild_loops(task)
