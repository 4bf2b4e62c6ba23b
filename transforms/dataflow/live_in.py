"""--canonicalize-live-in"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.ir import Block, Operation, SSAValue

from ...analysis.cfg import reverse_postorder
from ...dialects.location import error_at
from ...dialects.neura import ArrayOp, BranchOp, CounterOp, LoopControlOp
from ..accelerated_pass import AcceleratedPass
from ..editing import erase_unreachable_blocks, substitute


def _varying_values(order: list[Block]) -> dict[SSAValue, Block]:
    """The values that are not the same in every round, each with the block that defines it."""
    varying: dict[SSAValue, Block] = {}
    for block in order:
        if block is not order[0]:
            varying |= dict.fromkeys(block.args, block)
        for op in block.ops:
            if (
                not isinstance(op, ArrayOp)
                or isinstance(op, CounterOp | LoopControlOp)
                or op.definition.has_effects
                or any(operand in varying for operand in op.operands)
            ):
                varying |= dict.fromkeys(op.results, block)
    return varying


def _live_ins(order: list[Block]) -> dict[Block, list[SSAValue]]:
    live: dict[Block, list[SSAValue]] = {block: [] for block in order}
    region = order[0].parent
    assert region is not None
    for value, home in _varying_values(order).items():
        users = (use.operation.parent for use in value.uses)
        pending = [region.find_ancestor_block_in_region(block) for block in users if block]
        while pending:
            block = pending.pop()
            if block is not None and block is not home and live[block][-1:] != [value]:
                live[block].append(value)
                pending += block.predecessors()
    return live


def pass_live_ins_as_arguments(unit: Operation) -> None:
    erase_unreachable_blocks(unit.regions[0])
    order = reverse_postorder(unit.regions[0])
    live = _live_ins(order)
    for block in order:
        end = block.last_op
        for edge, target in enumerate(end.successors if end else ()):
            if not isinstance(end, BranchOp):
                raise error_at(end or unit, "this branch is not lowered to the Neura dialect")
            end.set_arguments(edge, [*end.arguments(edge), *live[target]])
        local = {value: block.insert_arg(value.type, len(block.args)) for value in live[block]}
        substitute(block.walk() if local else (), local)


@dataclass(frozen=True)
class CanonicalizeLiveIn(AcceleratedPass):
    """Passes each value that a block uses from another block as an argument.

    Liveness is found by walking back from each use. What depends on constants alone is the same in
    every round, and stays where it is.

        br to ^exit; ^exit: return %x    ->    br %x to ^exit; ^exit(%a): return %a
    """

    name = "canonicalize-live-in"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        pass_live_ins_as_arguments(unit)
