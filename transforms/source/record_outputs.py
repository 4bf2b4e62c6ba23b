"""--record-outputs"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialects.functions import functions_to_compile
from ...execution.variables import record_outputs


@dataclass(frozen=True)
class RecordOutputs(ModulePass):
    """Lists the globals that a function may write, as `neura.written_globals`.

    A run gives those as its outputs. Without the list, each later form of the function could give
    others.
    """

    name = "record-outputs"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_to_compile(op):
            record_outputs(op, function)
