"""One round of a flattened nest: a step of the inner loop, and the code around that loop."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from xdsl.dialects import affine, arith, scf
from xdsl.dialects.builtin import i1
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.location import locate
from ..editing import INDEX, constant_before, insert_before, terminator
from .mask import branch_before
from .nests import body_ops
from .replicate import Copy, copy_ops
from .unguard import placeholder
from .updates import select


class Round:
    """Builds the body of the flat loop from copies of the nest's ops.

    A subclass adds the inner loop's step. `steady` are the ops ahead of the inner loop that give
    the same result whenever they run: every round repeats them, so they need no state.
    """

    def __init__(
        self, outer: affine.ForOp, inner: Operation, lower: SSAValue, steady: Collection[Operation]
    ) -> None:
        self.outer, self.inner, self.steady = outer, inner, steady
        self.body = Block([locate(affine.YieldOp.get(), inner)], arg_types=[INDEX])
        self.end = terminator(self.body)
        self.inits: list[SSAValue] = []
        """Of the state, which starts with the outer loop's index and iter_args."""
        self.following: Copy = {}
        """The next value of each part of the state."""
        self.own = [self.carry(init) for init in (lower, *outer.inits)]
        self.known: Copy = dict(zip(outer.body.block.args, self.own, strict=True))
        self._kept: Copy = {}
        """The state that holds a value from the first round of an outer trip on."""
        ops = body_ops(outer)
        self.leading, self.trailing = ops[: ops.index(inner)], ops[ops.index(inner) + 1 :]

    def carry(self, init: SSAValue) -> SSAValue:
        self.inits.append(init)
        return self.body.insert_arg(init.type, len(self.body.args))

    def emit(self, op: Operation) -> SSAValue:
        return insert_before(self.end, op)

    def copies(self, values: Iterable[SSAValue]) -> list[SSAValue]:
        return [self.known.get(value, value) for value in values]

    @cached_property
    def is_first(self) -> SSAValue:
        """Whether this round starts a trip of the outer loop."""
        return self.carry(constant_before(self.outer, 1, i1))

    def emit_leading(self) -> None:
        for op in self.leading:
            if op in self.steady:
                copy_ops([op], self.known, self.end)
                continue
            kept = [self.carry(placeholder(type, self.outer)) for type in op.result_types]
            copy = op.clone(self.known)
            values = branch_before(self.end, self.is_first, [copy], copy.results, kept)
            self.known |= zip(op.results, values, strict=True)
            self._kept |= zip(op.results, kept, strict=True)
            self.following |= zip(kept, values, strict=True)

    def carry_inner(self, init: SSAValue) -> tuple[SSAValue, SSAValue]:
        """For a value that the inner loop carries: its state, and what it is in this round."""
        if init in self._kept and init.has_one_use():  # its state is free for the loop's value
            return self._kept[init], self.known[init]
        state = self.carry(placeholder(init.type, self.outer))
        return state, select(self.is_first, self.copies([init])[0], state, self.end)

    def emit_trailing(self, is_last: SSAValue, staying: Block, kept: Sequence[SSAValue]) -> None:
        """Ends the outer loop's trip, or else runs `staying` and gives its iter_args `kept`."""
        leaving = Block([op.clone(self.known) for op in self.trailing])
        leaving.add_op(scf.YieldOp(*self.copies(terminator(self.outer.body.block).operands)))
        staying.add_op(scf.YieldOp(*kept))
        branch = scf.IfOp(is_last, self.outer.result_types, Region(leaving), Region(staying))
        Rewriter.insert_op(locate(branch, self.inner), InsertPoint.before(self.end))
        index = self.own[0]
        step = self.emit(arith.AddiOp(index, constant_before(self.end, 1)))
        values = select(is_last, step, index, self.end), *branch.results
        self.following |= zip(self.own, values, strict=True)
        # What is left over can only be the flag behind `is_first`.
        self.end.operands = [self.following.get(state, is_last) for state in self.body.args[1:]]
