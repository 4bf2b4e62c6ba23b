"""Gives a natural loop whose trip count is not known an `scf.execute_region` of its own."""

from __future__ import annotations

from itertools import islice

from xdsl.dialects import scf
from xdsl.dialects.builtin import i1, i32
from xdsl.ir import Block, Operation, Region, SSAValue

from ....analysis.cfg import Dominators, NaturalLoop
from ....analysis.evolution import block_of
from ....dialects import llvm
from ....dialects.llvm import Edge
from ....dialects.location import locate
from ...editing import redirect, terminator
from ..blocks import (
    edges_of,
    jump,
    outside_uses,
    set_edges,
    values_of,
)
from ..branches import lower_switch
from ..emitter import Emitter


def enclose(loop: NaturalLoop, entrance: Operation, tree: Dominators) -> Region:
    """The region gives the values used after the loop, the arguments of each block that the loop
    may leave to, and, if there are several of those, which it was."""
    blocks, emit = list(loop.blocks), Emitter(entrance)
    targets = list(dict.fromkeys(target for _, target in loop.exits))
    last_branch = terminator(loop.latches[-1])
    escaping = outside_uses(values_of(blocks), {op for block in blocks for op in block.walk()})
    selector = [] if len(targets) == 1 else [i1 if len(targets) == 2 else i32]
    slots = [*escaping, *(argument for target in targets for argument in target.args)]
    end = Block(arg_types=[*(slot.type for slot in slots), *selector])
    end.add_op(locate(scf.YieldOp(*end.args), last_branch))

    def leave(source: Block, edge: Edge) -> Edge:
        known: dict[SSAValue, SSAValue] = dict(zip(edge.block.args, edge.arguments, strict=True))
        known |= {v: v for v in escaping if tree.dominates(block_of(v) or source, source)}
        values = [known.get(slot) or emit.placeholder(slot.type) for slot in slots]
        return Edge(
            end, values + [emit.constant(targets.index(edge.block), t).ssa for t in selector]
        )

    for source in dict.fromkeys(source for source, _ in loop.exits):
        branch = terminator(source)
        set_edges(
            branch, [e if e.block in loop.blocks else leave(source, e) for e in edges_of(branch)]
        )
    entry, outer = Block(), entrance.parent_region()
    assert outer is not None
    jump(entry, edges_of(entrance)[0], entrance)
    region = Region([entry, *map(outer.detach_block, blocks), end])
    results = iter(
        locate(emit.insert(scf.ExecuteRegionOp(end.arg_types, region)), last_branch).results
    )
    for uses in escaping.values():
        redirect(uses, next(results))
    first, *others = (Edge(target, tuple(islice(results, len(target.args)))) for target in targets)
    if not others:
        set_edges(entrance, [first])
    elif len(others) == 1:
        emit.insert(llvm.CondBrOp.of(next(results), others[0], first))
        emit.replace()
    else:
        switch = emit.insert(llvm.SwitchOp.of(next(results), first, list(enumerate(others, 1))))
        emit.replace()
        lower_switch(switch)
    return region
