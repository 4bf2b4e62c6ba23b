"""--canonicalize-return"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from ...dialects.neura import ReturnOp, YieldOp, is_dataflow
from ..accelerated_pass import AcceleratedPass


@dataclass(frozen=True)
class CanonicalizeReturn(AcceleratedPass):
    """Says on each exit whether it gives values.

    "neura.return"(%x)    ->    "neura.return"(%x) {return_type = "value"}
    """

    name = "canonicalize-return"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        if is_dataflow(unit):
            return
        for block in unit.regions[0].blocks:
            if isinstance(end := block.last_op, ReturnOp | YieldOp):
                key = "return_type" if isinstance(end, ReturnOp) else "yield_type"
                end.attributes[key] = StringAttr("value" if end.outputs else "void")
