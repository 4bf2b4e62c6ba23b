"""Makes irreducible control flow reducible, as LLVM's fix-irreducible does.

A cycle that can be entered at several blocks gets one new header, which dispatches to them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from xdsl.dialects.builtin import i32
from xdsl.ir import Block, Operation, Region

from ...analysis.cfg import Dominators, successors
from ...dialects import llvm
from ...dialects.llvm import Edge
from ...dialects.location import locate
from ..editing import terminator
from .blocks import edit_edges_to
from .branches import lower_switch
from .emitter import Emitter


def make_reducible(region: Region) -> None:
    while entries := _entries_of_a_cycle(Dominators(region)):
        _share_header(region, entries)


def _entries_of_a_cycle(tree: Dominators) -> list[Block]:
    """The entries of an outermost cycle that has several. Empty if there is none."""
    edges = [(block, target) for block in tree.order for target in successors(block)]
    if all(tree.number[b] > tree.number[a] or tree.dominates(b, a) for a, b in edges):
        return []
    pending = [tree.order]
    while True:
        for cycle in _cycles(pending.pop()):
            members = set(cycle)
            entries = [block for block in cycle if not members.issuperset(block.predecessors())]
            if len(entries) > 1:
                return entries
            pending.append([block for block in cycle if block not in entries])


def _cycles(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    import networkx as nx

    number = {block: k for k, block in enumerate(blocks)}
    edges = [
        (k, number[t]) for block, k in number.items() for t in successors(block) if t in number
    ]
    for component in nx.strongly_connected_components(nx.DiGraph(edges)):
        if len(component) > 1:
            yield [blocks[k] for k in sorted(component)]


def _share_header(region: Region, entries: Sequence[Block]) -> None:
    """The header takes the number of an entry, and the arguments of them all."""
    slots = [argument for entry in entries for argument in entry.args]
    header = Block(arg_types=[i32, *(slot.type for slot in slots)])
    region.insert_block_before(header, entries[0])

    def through_header(branch: Operation, edge: Edge) -> Edge:
        emit, known = Emitter(branch), dict(zip(edge.block.args, edge.arguments, strict=True))
        values = [known.get(slot) or emit.placeholder(slot.type) for slot in slots]
        return Edge(header, [emit.constant(entries.index(edge.block), i32).ssa, *values])

    for entry in entries:
        edit_edges_to(entry, through_header)
    passed = dict(zip(slots, header.args[1:], strict=True))
    first, *others = (Edge(entry, [passed[slot] for slot in entry.args]) for entry in entries)
    switch = llvm.SwitchOp.of(header.args[0], first, list(enumerate(others, 1)))
    header.add_op(locate(switch, terminator(entries[0])))
    lower_switch(switch)
