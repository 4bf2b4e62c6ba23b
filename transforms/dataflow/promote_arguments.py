"""--promote-input-arg-to-const"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import BlockArgument, Operation
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.location import locate
from ...dialects.neura import ConstantOp, KernelOp
from ..accelerated_pass import AcceleratedPass


def argument_name(argument: BlockArgument) -> str:
    """How a constant refers to an argument of a function or kernel."""
    owner, number = argument.block.parent_op(), argument.index
    if not isinstance(owner, KernelOp):
        return f"%arg{number}"
    inputs = len(owner.inputs)
    return f"%input{number}" if number < inputs else f"%iter_arg_init{number - inputs}"


def promote_arguments(unit: Operation) -> None:
    entry = unit.regions[0].blocks[0]
    fixed = entry.args[: len(unit.inputs)] if isinstance(unit, KernelOp) else entry.args
    for argument in reversed(fixed):
        if argument.first_use is not None:
            constant = ConstantOp.build([StringAttr(argument_name(argument))], [argument.type])
            Rewriter.insert_op(locate(constant, unit), InsertPoint.at_start(entry))
            argument.replace_all_uses_with(constant.result)


@dataclass(frozen=True)
class PromoteInputArgToConst(AcceleratedPass):
    """Turns arguments into constants that the host sets at the launch.

    add %arg0, %x    ->    %c = constant {value = "%arg0"}; add %c, %x
    """

    name = "promote-input-arg-to-const"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        promote_arguments(unit)
