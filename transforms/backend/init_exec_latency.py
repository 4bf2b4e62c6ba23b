"""--init-exec-latency"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, ModuleOp, i32
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...analysis.graph import latency_of, timing_names
from ...dialects import neura
from ...dialects.context import NeuraContext, array_of
from ...target.architecture.common import load_latencies, pattern_names
from ...target.array import Array


def _cycles(op: Operation, given: dict[str, int], array: Array) -> int:
    if not isinstance(op, neura.ArrayOp):
        return 1
    return next(filter(None, map(given.get, timing_names(op))), None) or latency_of(op, array)


@dataclass(frozen=True)
class InitExecLatency(ModulePass):
    """Writes each op's cycles on it: from --latency-spec, else from the array's file, else 1.

    load %p    ->    load %p {latency = 2}
    """

    name = "init-exec-latency"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        array, given = array_of(ctx), dict[str, int]()
        if isinstance(ctx, NeuraContext) and ctx.latency_spec:
            fused = (other.pattern_name for other in op.walk() if isinstance(other, neura.FusedOp))
            given = load_latencies(ctx.latency_spec, {*fused, *pattern_names(array.patterns)})
        for unit in neura.accelerated_ops(op):
            body = (inner for block in unit.regions[0].blocks for inner in block.ops)
            for timed in (unit, *body):
                if not isinstance(timed, neura.ReserveOp | neura.DataMovOp):
                    timed.attributes["latency"] = IntegerAttr(_cycles(timed, given, array), i32)
