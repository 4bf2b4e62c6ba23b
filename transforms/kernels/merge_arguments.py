"""--merge-launch-arguments"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation, SSAValue

from ...dialects.context import array_of
from ...dialects.neura import ArrayOp, KernelOp, Source, argument_of
from ...dialects.xdsl_internals import ops_under
from ..accelerated_pass import AcceleratedPass
from ..dataflow.promote_arguments import argument_name


@dataclass(frozen=True)
class MergeLaunchArguments(AcceleratedPass):
    """Reads a value that a kernel is given twice from one argument, as each crosses the bus.

    Such pairs arise when an integer and the index made from it are narrowed to the same word.

        kernel inputs(%n, %n) { add %i {rhs_value = "%input1"} }
          ->  kernel inputs(%n, %n) { add %i {rhs_value = "%input0"} }
    """

    name = "merge-launch-arguments"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        if not isinstance(unit, KernelOp) or not array_of(ctx).host.bus_bits:
            return
        names: dict[SSAValue, Source] = {}
        for given, argument in zip(unit.operands, unit.body.blocks[0].args, strict=True):
            names.setdefault(given, StringAttr(argument_name(argument)))

        def merged(source: Source, user: Operation) -> Source:
            if (found := argument_of(source, user)) and found.dimension is None:
                return names[unit.operands[found.number]]
            return source

        for op in ops_under(unit) if len(names) < len(unit.operands) else ():
            if isinstance(op, ArrayOp):
                op.sources = [merged(source, op) for source in op.sources]
