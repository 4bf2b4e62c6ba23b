"""The precondition of the passes that rewrite a dataflow graph."""

from __future__ import annotations

from xdsl.ir import Block, Operation

from ...dialects.location import error_at
from ...dialects.neura import DataMovOp, is_dataflow


def graph_block(unit: Operation, flag: str) -> Block:
    """The one block of a unit in dataflow form that has no moves yet. Refuses any other."""
    if not is_dataflow(unit) or len(unit.regions[0].blocks) != 1:
        raise error_at(
            unit, f"{flag} works on a dataflow graph", "run --transform-ctrl-to-data-flow first"
        )
    block = unit.regions[0].block
    if any(isinstance(op, DataMovOp) for op in block.ops):
        raise error_at(
            unit, f"{flag} works on a graph with no moves", "run it before --insert-data-mov"
        )
    return block
