"""The edges, order and dominators of a region's blocks."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Block, Operation, Region, SSAValue


def successors(block: Block) -> Sequence[Block]:
    return tuple(block.last_op.successors) if block.last_op else ()


def edge_arguments(branch: Operation, edge: int) -> Sequence[SSAValue]:
    """What a branch of any dialect passes to its successor number `edge`."""
    # In every branch op, the successors' arguments are the last operands, in order.
    sizes = [len(block.args) for block in branch.successors]
    start = len(branch.operands) - sum(sizes[edge:])
    return tuple(branch.operands)[start : start + sizes[edge]]


def reverse_postorder(region: Region) -> list[Block]:
    """The reachable blocks, each before its successors except along back edges."""
    if (entry := region.first_block) is None:
        return []
    order, seen, stack = [], {entry}, [(entry, list(successors(entry)))]
    while stack:
        waiting = stack[-1][1]
        if not waiting:
            order.append(stack.pop()[0])
        elif (target := waiting.pop()) not in seen:
            seen.add(target)
            stack.append((target, list(successors(target))))
    return order[::-1]


class Dominators:
    """The dominator tree of a region's reachable blocks."""

    def __init__(self, region: Region) -> None:
        self.order = reverse_postorder(region)
        self.number = {block: k for k, block in enumerate(self.order)}
        self.parent: dict[Block, Block] = {block: block for block in self.order[:1]}
        """Each block's immediate dominator. The entry is its own."""
        while self._refine():
            pass
        self.children: dict[Block, list[Block]] = {block: [] for block in self.order}
        self._size = dict.fromkeys(self.order, 1)
        for block in reversed(self.order[1:]):
            self._size[self.parent[block]] += self._size[block]
        self._start, free = dict.fromkeys(self.order, 0), dict.fromkeys(self.order, 1)
        for block in self.order[1:]:
            parent = self.parent[block]
            self.children[parent].append(block)
            self._start[block] = self._start[parent] + free[parent]
            free[parent] += self._size[block]

    def _refine(self) -> bool:
        changed = False
        for block in self.order[1:]:
            found, *others = (p for p in block.predecessors() if p in self.parent)
            for other in others:
                found = self.common(found, other)
            changed |= self.parent.get(block) is not found
            self.parent[block] = found
        return changed

    def common(self, a: Block, b: Block) -> Block:
        """The nearest block that dominates both."""
        while a is not b:
            a, b = (self.parent[a], b) if self.number[a] > self.number[b] else (a, self.parent[b])
        return a

    def dominates(self, a: Block, b: Block) -> bool:
        """Whether every path to `b` passes `a`. Both must be reachable."""
        return 0 <= self._start[b] - self._start[a] < self._size[a]
