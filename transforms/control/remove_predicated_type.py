"""--remove-predicated-type"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter

from ...dialects.neura import DataType
from ..accelerated_pass import AcceleratedPass


def remove_predicated_types(unit: Operation) -> None:
    values: list[SSAValue] = [result for op in unit.walk() for result in op.results]
    values += [argument for block in unit.walk_blocks() for argument in block.args]
    for value in values:
        if isinstance(value.type, DataType):
            Rewriter.replace_value_with_new_type(value, value.type.payload)


@dataclass(frozen=True)
class RemovePredicatedType(AcceleratedPass):
    """Writes each value's type as that of its payload: `!neura.data<i32, i1>` becomes `i32`.

    The graph runs as before: a false value now reads as one that did not arrive in that round.
    """

    name = "remove-predicated-type"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        remove_predicated_types(unit)
