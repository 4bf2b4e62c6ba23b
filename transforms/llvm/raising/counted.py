"""Turns a natural loop with one exit and a known trip count into an `affine.for`."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import affine
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Block, Operation, Region, SSAValue, Use

from ....analysis.cfg import Dominators, NaturalLoop
from ....analysis.induction import NO_WRAP, Offset
from ....analysis.linear import Linear
from ....analysis.loops import RUNS
from ....dialects.effects import is_pure
from ....dialects.llvm import Edge
from ....dialects.location import locate
from ...editing import INDEX, redirect, terminator
from ...stock.affine_maps import set_bounds
from ..blocks import (
    bind_arguments,
    edges_of,
    edit_edges_to,
    jump,
    outside_uses,
    set_edges,
    values_of,
)
from ..emitter import Emitter, Value
from .induction import Inductions


def raise_counted(loop: NaturalLoop, entrance: Operation, tree: Dominators) -> Region | None:
    """Gives the new loop's body, still as blocks. `entrance` is the only branch into the loop."""
    exits = loop.exits
    if len(exits) != 1 or not all(tree.dominates(exits[0][0], latch) for latch in loop.latches):
        return None
    test, inductions = terminator(exits[0][0]), Inductions(loop, tuple(entrance.operands))
    stays_if = test.successors[0] in loop.blocks
    backedges = inductions.backedges_taken(Emitter(entrance), test.operands[0], stays_if)
    if backedges is None:
        backedges = inductions.evaluate_backedges_taken(
            Emitter(entrance), test.operands[0], stays_if
        )
    return None if backedges is None else _Raiser(inductions, entrance, test, backedges).run()


class _Raiser:
    def __init__(
        self, inductions: Inductions, entrance: Operation, test: Operation, backedges: Value
    ) -> None:
        self.inductions, self.loop, self.header = (
            inductions,
            inductions.loop,
            inductions.loop.header,
        )
        self.entrance, self.test, self.backedges = entrance, test, backedges
        self.carried = [a for a in self.header.args if a not in inductions.steps]
        self.stay, self.leave = sorted(
            edges_of(test), key=lambda e: e.block not in self.loop.blocks
        )
        self.tests_last = self.stay.block is self.header
        self.tests_first = not self.tests_last and all(
            op is test or is_pure(op) for op in self.header.ops
        )
        """A `while` loop whose header has no effects. The header runs once more than the body, so a
        copy of it goes after the new loop."""
        self.trips = backedges if self.tests_first else backedges + 1

    def run(self) -> Region:
        header, starts = self.header, self.inductions.starts
        onward = set_edges(self.entrance, [self.leave])
        self.backedges.emit.anchor = onward
        end = Block(arg_types=[argument.type for argument in self.carried])
        self._lead_to(end)
        blocks = list(self.loop.blocks)
        inside = {op for block in blocks for op in block.walk()}
        escaping = outside_uses(values_of(blocks), inside)
        offsets = {value: self._induction_offset(value) for value in escaping}
        nexts = list(terminator(self.loop.latches[0]).operands) if self.tests_last else []
        extras = (
            [] if self.tests_first else [v for v in escaping if not offsets[v] and v not in nexts]
        )
        inits = [starts[argument.index] for argument in self.carried]
        inits += [self.backedges.emit.placeholder(value.type) for value in extras]
        entry = Block(arg_types=[INDEX, *(value.type for value in inits)])
        end.add_op(locate(affine.YieldOp.get(*end.args, *extras), self.test))
        body = Region(
            [entry, *(block.parent.detach_block(block) for block in blocks if block.parent), end]
        )
        raised = self._for(body, inits)
        if self.tests_first:
            self._repeat_header(raised, escaping)
        else:
            results = dict(zip(extras, raised.results[len(self.carried) :], strict=True))
            results |= zip(nexts, raised.results, strict=False)
            for value, uses in escaping.items():
                offset = offsets[value]
                redirect(
                    uses,
                    self.inductions.value_at(self.backedges, offset) if offset else results[value],
                )
        index = Emitter(jump(entry, Edge(header), self.test))(entry.args[0]).resize(64)
        bind_arguments(header, self._arguments(index, entry.args[1:]))
        return body

    def _lead_to(self, end: Block) -> None:
        """Makes every iteration, the last too, finish in the block `end`."""
        if self.tests_first or self.tests_last:
            set_edges(self.test, [self.stay])
        else:
            unused = [self.backedges.emit.placeholder(argument.type) for argument in self.carried]
            edges = [e if e == self.stay else Edge(end, unused) for e in edges_of(self.test)]
            set_edges(self.test, edges)
        edit_edges_to(
            self.header, lambda _, edge: Edge(end, [edge.arguments[a.index] for a in self.carried])
        )

    def _induction_offset(self, value: SSAValue) -> Offset | None:
        offset = self.inductions.offset_of(value)
        return offset if offset and offset.variable in self.inductions.steps else None

    def _for(self, body: Region, inits: Sequence[SSAValue]) -> affine.ForOp:
        count = self.trips.cast("index_cast", INDEX).ssa
        raised = affine.ForOp.from_region([], [], inits, [v.type for v in inits], 0, 0, body)
        set_bounds(raised, [Linear()], [Linear.of(count)])
        if not self.tests_first:
            raised.attributes[RUNS] = UnitAttr()
        return locate(self.backedges.emit.insert(raised), self.test)

    def _arguments(self, iteration: Value, carried: Sequence[SSAValue]) -> list[SSAValue]:
        """The header's arguments in one iteration."""
        values: dict[SSAValue, SSAValue] = dict(zip(self.carried, carried, strict=False))
        for variable in self.inductions.steps:
            never_wraps = self.inductions.stays_in_range(variable, self.backedges + 1)
            itself = Offset(variable, Linear(), NO_WRAP)
            values[variable] = self.inductions.value_at(iteration, itself, never_wraps)
        return [values[argument] for argument in self.header.args]

    def _repeat_header(self, raised: affine.ForOp, escaping: dict[SSAValue, list[Use]]) -> None:
        last = self._arguments(self.backedges, raised.results)
        copies: dict[SSAValue, SSAValue] = dict(zip(self.header.args, last, strict=True))
        for op in list(self.header.ops)[:-1]:
            self.backedges.emit.insert(op.clone(copies))
        for value, uses in escaping.items():
            redirect(uses, copies[value])
