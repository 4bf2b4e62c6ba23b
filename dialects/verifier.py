"""Verifies IR, with errors that point at the op and do not print the module."""

from __future__ import annotations

from xdsl.ir import Block, BlockArgument, Operation, OpResult, Region, SSAValue
from xdsl.traits import IsolatedFromAbove, IsTerminator, NoTerminator

from ..support.errors import NeuraError
from .dominance import Dominators
from .location import error_at, location_of
from .stock.adoption import adopt
from .stock.rules import RULES

_LONGEST_CAUSE = 300


def cause_of(error: Exception) -> str:
    """One line about an exception that xDSL raised on bad input."""
    if isinstance(error, RecursionError):
        return "the input nests too deeply"
    if isinstance(error, LookupError | AttributeError | AssertionError | StopIteration):
        return "malformed input"
    return " ".join(str(error).split())[:_LONGEST_CAUSE] or "malformed input"


class _Scope:
    """What an op can see, inside one op that is isolated from above."""

    def __init__(self) -> None:
        self.blocks: dict[Region | None, Block] = {}
        """For each region around the op, its block that holds the op."""
        self.trees: dict[Region | None, Dominators] = {}
        self.finished: set[Operation] = set()

    def fault(self, value: SSAValue) -> str | None:
        if not isinstance(value, OpResult | BlockArgument):
            return "is not defined here"
        owner = value.owner
        home = owner.parent if isinstance(owner, Operation) else owner
        if home is None:
            return "comes from an op that was erased"
        if (block := self.blocks.get(home.parent)) is None:
            return "is defined outside the regions that it can see"
        if block is home:
            is_ready = not isinstance(value, OpResult) or owner in self.finished
            return None if is_ready else "is used before it is defined"
        tree = self.trees[home.parent]
        if block not in tree.number or (home in tree.number and tree.dominates(home, block)):
            return None
        return "is not defined on every path to this use"


def _verify_block_end(owner: Operation, block: Block) -> None:
    end = block.last_op
    if not owner.has_trait(NoTerminator) and (end is None or not end.has_trait(IsTerminator)):
        raise error_at(end or owner, f"a block of '{owner.name}' must end in a terminator")
    for target in end.successors if end else ():
        if end and (target.parent is not block.parent or target.prev_block is None):
            message = f"'{end.name}' must branch to a block of its region other than the first"
            raise error_at(end, message)


def _verify_region(owner: Operation, region: Region, scope: _Scope) -> None:
    for block in region.blocks:
        _verify_block_end(owner, block)
    if region.first_block is not region.last_block:
        scope.trees[region] = Dominators(region)
    for block in region.blocks:
        scope.blocks[region] = block
        for op in block.ops:
            _verify_operands(op, scope)
            if op.next_op and (
                op.successors or op.has_trait(IsTerminator, value_if_unregistered=False)
            ):
                raise error_at(op, f"'{op.name}' must end its block")
            _verify_op(op, scope)
            scope.finished.add(op)
    scope.blocks.pop(region, None)


def _verify_operands(op: Operation, scope: _Scope) -> None:
    for number, value in enumerate(op.operands):
        if fault := scope.fault(value):
            place = location_of(value.op) if isinstance(value, OpResult) else None
            notes = [f"it is defined at {place}"] if place else []
            raise error_at(op, f"operand {number} of '{op.name}' {fault}", *notes)


def _verify_op(op: Operation, scope: _Scope) -> None:
    try:
        adopt(op)
        for region in op.regions:
            _verify_region(op, region, _Scope() if op.has_trait(IsolatedFromAbove) else scope)
        op.verify_()
        fault = RULES[op.name](op) if op.name in RULES else None
    except NeuraError:
        raise
    except Exception as error:  # xDSL's verifiers raise every kind
        fault = cause_of(error)
    if fault:
        raise error_at(op, fault if op.name in fault else f"'{op.name}': {fault}")


def verify(root: Operation) -> None:
    """Raises a NeuraError at the first op under `root` that breaks a rule.

    `root` is a module, or any op whose regions use no value from outside it.
    """
    _verify_op(root, _Scope())
