"""Store-to-load forwarding, with the elimination of redundant loads and of dead stores."""

from __future__ import annotations

from collections.abc import Hashable

from xdsl.dialects.memref import AllocaOp, AllocOp, DeallocOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import Rewriter
from xdsl.traits import IsolatedFromAbove

from ...analysis.access import Access, access_of, data_accesses_in
from ...analysis.dependence import Dependences
from ..editing import erase

_MOST_REMEMBERED = 256
"""Keeps the work linear in very long blocks. It covers the cells of a blocked product."""

_Cells = dict[Hashable, Access]


def cell_of(access: Access, dependences: Dependences) -> Hashable | None:
    """Equal for two loads or stores of the same type at the same address."""
    footprint = dependences.footprint(access)
    if not isinstance(access.value, SSAValue) or (footprint.address or footprint.memref) is None:
        return None
    return footprint, access.value.type


class _Forwarder:
    def __init__(self) -> None:
        self.dependences = Dependences()
        self.dead: list[Operation] = []

    def _forget(self, cells: _Cells, by: Access, scope: Operation) -> None:
        for cell in [c for c, a in cells.items() if self.dependences.can_meet(a, by, [scope])]:
            del cells[cell]

    def forward(self, block: Block, known: _Cells) -> None:
        unread: _Cells = {}
        for op in list(block.ops):
            access = access_of(op)
            cell = access and cell_of(access, self.dependences)
            if access and not access.writes and cell in known:
                value = (
                    known[cell].op.operands[0] if known[cell].writes else known[cell].op.results[0]
                )
                Rewriter.replace_op(op, [], [value])
                continue
            for inner in data_accesses_in(op):
                self._forget(known if inner.writes else unread, inner, op)
                if inner.value is None:  # it may read too
                    self._forget(unread, inner, op)
            for inside in (block for region in op.regions for block in region.blocks):
                self.forward(inside, {} if op.has_trait(IsolatedFromAbove) else dict(known))
            if access and cell:
                self.dead += [unread.pop(cell).op] if access.writes and cell in unread else []
                for cells in (known, unread) if access.writes else (known,):
                    cells[cell] = access
                    if len(cells) > _MOST_REMEMBERED:
                        del cells[next(iter(cells))]


def forward_values(root: Operation) -> None:
    forwarder = _Forwarder()
    for block in (block for region in root.regions for block in region.blocks):
        forwarder.forward(block, {})
    for op in forwarder.dead:
        erase(op)


def _only_fills(user: Operation, buffer: SSAValue) -> bool:
    access = access_of(user)
    is_store = access is not None and access.writes and access.value is not buffer
    return is_store or isinstance(user, DeallocOp)


def remove_unread_buffers(root: Operation) -> None:
    for op in [op for op in root.walk() if isinstance(op, AllocOp | AllocaOp)]:
        users = [use.operation for use in op.results[0].uses]
        if all(_only_fills(user, op.results[0]) for user in users):
            for dead in (*users, op):
                erase(dead)
