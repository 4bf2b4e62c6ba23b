"""The loop nest that a task's counters and hyperblocks stand for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from xdsl.ir import Operation, Region, SSAValue
from xdsl.traits import ConstantLike
from xdsl.utils.exceptions import VerifyException

from neura.dialects.taskflow.hyperblock import CounterOp, HyperblockOp
from neura.support.limits import MAX_NESTING


@dataclass(eq=False)
class Loop:
    """A counter, and what runs in each of its steps."""

    counter: CounterOp
    body: list[Loop | HyperblockOp] = field(default_factory=list)
    restarts: list[HyperblockOp] = field(default_factory=list)
    """The hyperblocks whose iter_args start afresh when this loop is entered."""

    def hyperblocks(self) -> Iterator[HyperblockOp]:
        for item in self.body:
            yield from item.hyperblocks() if isinstance(item, Loop) else [item]


def counters_around(counter: CounterOp | None) -> list[CounterOp]:
    """The counter and its ancestors, outermost first."""
    chain: list[CounterOp] = []
    while counter is not None:
        if len(chain) == MAX_NESTING:
            raise VerifyException(f"counters nest more than the limit of {MAX_NESTING} deep")
        chain.append(counter)
        counter = counter.outer
    return chain[::-1]


def triggers_of(hyperblock: HyperblockOp) -> list[CounterOp]:
    """The counters whose steps run the hyperblock, listed or not, outermost first."""
    listed = [index.owner for index in hyperblock.indices if isinstance(index.owner, CounterOp)]
    chain = max(map(counters_around, listed), key=len, default=[])
    if len(listed) < len(hyperblock.indices) or not set(listed) <= set(chain):
        raise VerifyException("a hyperblock's indices are counters that lie inside one another")
    return chain


def nest_of(body: Region) -> list[Loop | Operation]:
    """What a task's first block runs, in order.

    A loop stands where its hyperblocks do, and a counter that triggers none is left out. Other
    ops, and hyperblocks with no indices, run once.
    """
    builder = _NestBuilder()
    for block in body.blocks:
        for op in block.ops:
            if isinstance(op, HyperblockOp) and len(body.blocks) > 1:
                raise VerifyException("a task with hyperblocks has a single block")
            if block is body.first_block:
                builder.add(op)
    return builder.items


class _NestBuilder:
    def __init__(self) -> None:
        self.items: list[Loop | Operation] = []
        self.open: list[Loop] = []
        self.entered: set[CounterOp] = set()
        self.places: dict[HyperblockOp, list[Loop]] = {}

    def add(self, op: Operation) -> None:
        if isinstance(op, CounterOp):
            return
        if self.open and not op.operands and op.has_trait(ConstantLike):
            self.items.insert(-1, op)  # a constant does not end the nest that it stands in
            return
        self._go_to(triggers_of(op) if isinstance(op, HyperblockOp) else [])
        for inner in op.walk():
            for operand in inner.operands:
                self._require_counting(operand, self.open)
        if not isinstance(op, HyperblockOp) or not self.open:
            self.items.append(op)
            return
        self.open[-1].body.append(op)
        self.places[op] = list(self.open)
        if op.iter_args:
            self._note_restart(op)

    def _go_to(self, chain: list[CounterOp]) -> None:
        self.open = [a for a, b in zip(self.open, chain, strict=False) if a.counter is b]
        for counter in chain[len(self.open) :]:
            if counter in self.entered:
                raise VerifyException(
                    "the hyperblocks of one loop stand together, but other code comes between them"
                )
            self.entered.add(counter)
            for operand in counter.operands:
                self._require_counting(operand, self.open)
            loop = Loop(counter)
            (self.open[-1].body if self.open else self.items).append(loop)
            self.open.append(loop)

    def _note_restart(self, op: HyperblockOp) -> None:
        depth = op.carry_depth.value.data if op.carry_depth is not None else len(self.open)
        if not 1 <= depth <= len(self.open):
            raise VerifyException(
                f"carry_depth is between 1 and the number of loops around the hyperblock, "
                f"{len(self.open)}, not {depth}"
            )
        loop = self.open[-depth]
        for init in op.iter_args:
            self._require_counting(init, self.open[:-depth])
            if isinstance(init.owner, HyperblockOp) and loop in self.places.get(init.owner, ()):
                raise VerifyException(
                    "an iter_arg's initial value is computed before the loops that carry it; "
                    "set carry_depth to start afresh further in"
                )
        loop.restarts.append(op)

    @staticmethod
    def _require_counting(value: SSAValue, loops: list[Loop]) -> None:
        if isinstance(value.owner, CounterOp) and all(n.counter is not value.owner for n in loops):
            raise VerifyException("a counter's index is used only inside its loop")
