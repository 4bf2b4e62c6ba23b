"""What this stage asks about any program. Ops go by name here, so that no dialect is imported."""

from __future__ import annotations

from xdsl.ir import Block, Operation, SSAValue

from ...analysis.loops import is_loop
from ...dialects.dominance import successors

VIEWS = (
    *("memref.subview", "memref.expand_shape", "memref.collapse_shape", "memref.transpose"),
    *("memref.cast", "memref.memory_space_cast"),
)
"""The ops whose result has elements of their first operand, under other subscripts."""
ALLOCATIONS = ("memref.alloc", "memref.alloca", "llvm.alloca")


def is_tensor(value: SSAValue) -> bool:
    return value.type.name in ("tensor", "unranked_tensor")


def _is_on_cycle(block: Block) -> bool:
    seen, pending = set[Block](), list(successors(block)) if block.prev_block else []
    while pending and block not in seen:
        if (found := pending.pop()) not in seen:
            seen.add(found)
            pending += successors(found)
    return block in seen


def repeated_allocations(root: Operation) -> list[Operation]:
    """The allocations that may run more than once in one run of `root`."""

    def repeats(op: Operation) -> bool:
        block, owner = op.parent, op.parent_op()
        if op is root or block is None or owner is None:
            return False
        return is_loop(owner) or _is_on_cycle(block) or repeats(owner)

    ops = list(root.walk())
    has_rounds = any(op.name in ("neura.counter", "neura.loop_control") for op in ops)
    return [
        op
        for op in ops
        if op.name in ALLOCATIONS and (repeats(op) or (has_rounds and root.name == "neura.kernel"))
    ]
