"""The loop nests that the counters and hyperblocks of a block stand for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import ConstantLike
from xdsl.utils.exceptions import VerifyException

from ...support.limits import MAX_NESTING
from .hyperblock import CounterOp, HyperblockOp, IterArgOp, IterNextOp


@dataclass(eq=False)
class CounterTree:
    """A counter, and what runs in each of its steps."""

    counter: CounterOp
    body: list[CounterTree | HyperblockOp] = field(default_factory=list)
    restarts: list[HyperblockOp] = field(default_factory=list)
    """The hyperblocks whose iter_args start afresh when this loop is entered."""
    iter_nexts: list[IterNextOp] = field(default_factory=list)

    @property
    def children(self) -> list[CounterTree]:
        return [item for item in self.body if isinstance(item, CounterTree)]

    @property
    def last_op(self) -> Operation:
        last = (self.iter_nexts or self.body)[-1]
        return last.last_op if isinstance(last, CounterTree) else last

    def walk(self) -> Iterator[CounterTree]:
        yield self
        for child in self.children:
            yield from child.walk()

    def ops(self) -> Iterator[Operation]:
        """The ops that it consists of, in the order in which they first run."""
        yield self.counter
        yield from (end.iter_arg for end in self.iter_nexts)
        for item in self.body:
            yield from item.ops() if isinstance(item, CounterTree) else [item]
        yield from self.iter_nexts

    def on_entry(self) -> dict[SSAValue, SSAValue]:
        """The values that start afresh when the loop is entered, each with what it becomes."""
        values: dict[SSAValue, SSAValue] = {e.current: e.iter_arg.init for e in self.iter_nexts}
        for hyperblock in self.restarts:
            values |= hyperblock.restart()
        return values

    def on_step(self) -> dict[SSAValue, SSAValue]:
        """The same for the end of each step."""
        return {end.current: end.following for end in self.iter_nexts}


def counters_around(counter: CounterOp | None) -> list[CounterOp]:
    """The counter and its ancestors, outermost first."""
    chain: list[CounterOp] = []
    while counter is not None:
        if len(chain) == MAX_NESTING:
            raise VerifyException(f"counters nest more than the limit of {MAX_NESTING} deep")
        chain.append(counter)
        counter = counter.outer
    return chain[::-1]


def _triggers_of(op: Operation) -> list[CounterOp]:
    """The counters whose steps run the op, listed or not, outermost first."""
    if isinstance(op, IterArgOp | IterNextOp):
        return counters_around((op.iter_arg if isinstance(op, IterNextOp) else op).counter)
    indices = op.indices if isinstance(op, HyperblockOp) else ()
    listed = [index.owner for index in indices if isinstance(index.owner, CounterOp)]
    chain = max(map(counters_around, listed), key=len, default=[])
    if len(listed) < len(indices) or not set(listed) <= set(chain):
        raise VerifyException("a hyperblock's indices are counters that lie inside one another")
    return chain


def blocks_with_counters(root: Operation) -> list[Block]:
    """The blocks under `root` that hold counters or hyperblocks, each before those inside it."""
    ops = (op for op in root.walk() if isinstance(op, CounterOp | HyperblockOp | IterArgOp))
    return list({op.parent: None for op in ops if op.parent})


def nest_of(block: Block) -> list[CounterTree | Operation]:
    """What a block runs, in order.

    A loop stands where its hyperblocks do, and a counter that triggers none is left out. Other
    ops, and hyperblocks with no indices, run once.
    """
    builder = _NestBuilder(block)
    for op in block.ops:
        builder.add(op)
    if builder.unfinished:
        raise VerifyException("each taskflow.iter_arg needs a taskflow.iter_next")
    return builder.items


class _NestBuilder:
    def __init__(self, block: Block) -> None:
        self.block = block
        self.items: list[CounterTree | Operation] = []
        self.open: list[CounterTree] = []
        self.entered: set[CounterOp] = set()
        self.places: dict[Operation | Block, list[CounterTree]] = {}
        """The loops in which each hyperblock and iter_next gives its results."""
        self.unfinished: set[IterArgOp] = set()

    def add(self, op: Operation) -> None:
        if isinstance(op, CounterOp):
            return
        if self.open and not op.operands and op.has_trait(ConstantLike):
            self.items.insert(-1, op)  # a constant does not end the nest that it stands in
            return
        self._go_to(_triggers_of(op))
        for inner in op.walk():
            for operand in inner.operands:
                self._require_available(operand, self.open)
        if not self.open:
            self.items.append(op)
        elif isinstance(op, IterArgOp):
            self._add_iter_arg(op)
        elif isinstance(op, IterNextOp):
            self._add_iter_next(op)
        elif isinstance(op, HyperblockOp):
            self._append(op)
            self.places[op] = list(self.open)
            if op.iter_args:
                self._note_restart(op)

    def _append(self, item: CounterTree | HyperblockOp) -> None:
        if self.open[-1].iter_nexts:
            raise VerifyException("a taskflow.iter_next stands after the hyperblocks of its loop")
        self.open[-1].body.append(item)

    def _go_to(self, chain: list[CounterOp]) -> None:
        self.open = [a for a, b in zip(self.open, chain, strict=False) if a.counter is b]
        for counter in chain[len(self.open) :]:
            if counter.parent is not self.block:
                raise VerifyException("a counter stands in the same block as what it triggers")
            if counter in self.entered:
                raise VerifyException(
                    "the hyperblocks of one loop stand together, but other code comes between them"
                )
            self.entered.add(counter)
            for operand in counter.operands:
                self._require_available(operand, self.open)
            tree = CounterTree(counter)
            (self._append if self.open else self.items.append)(tree)
            self.open.append(tree)

    def _add_iter_arg(self, op: IterArgOp) -> None:
        if self.open[-1].body or self.open[-1].iter_nexts:
            raise VerifyException("a taskflow.iter_arg stands before the hyperblocks of its loop")
        self._require_available(op.init, self.open[:-1])
        self.unfinished.add(op)

    def _add_iter_next(self, op: IterNextOp) -> None:
        if op.iter_arg not in self.unfinished:
            raise VerifyException("a taskflow.iter_arg has only one taskflow.iter_next")
        self.unfinished.remove(op.iter_arg)
        self.open[-1].iter_nexts.append(op)
        self.places[op] = self.open[:-1]

    def _note_restart(self, op: HyperblockOp) -> None:
        depth = op.carry_depth.value.data if op.carry_depth is not None else len(self.open)
        if not 1 <= depth <= len(self.open):
            raise VerifyException(
                f"carry_depth is between 1 and the number of loops around the hyperblock, "
                f"{len(self.open)}, not {depth}"
            )
        tree = self.open[-depth]
        for init in op.iter_args:
            self._require_available(init, self.open[:-depth])
            if tree in self.places.get(init.owner, ()):
                raise VerifyException(
                    "an iter_arg's initial value is computed before the loops that carry it; "
                    "set carry_depth to start afresh further in"
                )
        tree.restarts.append(op)

    def _require_available(self, value: SSAValue, loops: list[CounterTree]) -> None:
        owner = value.owner
        if not isinstance(owner, CounterOp | IterArgOp | IterNextOp):
            return
        counter = owner if isinstance(owner, CounterOp) else _triggers_of(owner)[-1]
        is_inside = any(tree.counter is counter for tree in loops)
        if isinstance(owner, IterNextOp):
            if is_inside:
                raise VerifyException("the result of an iter_next is used only after its loop")
        elif not is_inside and owner.parent is self.block:
            what = "a counter's index" if owner is counter else "an iter_arg"
            raise VerifyException(f"{what} is used only inside its loop")
