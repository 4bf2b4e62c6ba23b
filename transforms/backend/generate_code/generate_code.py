"""--generate-code."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ....dialects.context import array_of
from ....dialects.neura import accelerated_ops
from ....dialects.placement import mapped_array
from ....support.files import write_files
from ....target.instructions.writer import to_assembly, to_yaml
from .configuration import generate
from .graph_files import graph_dot, graph_yaml
from .naming import KernelNames


@dataclass(frozen=True)
class GenerateCode(ModulePass):
    """Writes the instructions of each mapped function or kernel, and numbers its ops.

    The files are tmp-generated-instructions.yaml and .asm, and tmp-generated-dfg.yaml and .dot.
    With several kernels each name ends in the kernel's: tmp-generated-dfg-NAME.dot.

        %2 = "neura.add"(%1) {mapping_locs = [...], rhs_value = 1}  ->  ADD, [$0], [#1] -> [$0]
    """

    name = "generate-code"

    output_dir: str = "."
    """The folder for the instruction files."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        units, names, files = accelerated_ops(op), KernelNames(), {}
        for unit in units:
            code = generate(unit, mapped_array(unit, array_of(ctx)))
            suffix = f"-{names.take(unit)}" if len(units) > 1 else ""
            files[f"instructions{suffix}.yaml"] = to_yaml(code.wiring.config)
            files[f"instructions{suffix}.asm"] = to_assembly(code.wiring.config)
            files[f"dfg{suffix}.yaml"] = graph_yaml(code)
            files[f"dfg{suffix}.dot"] = graph_dot(code)
        named = {f"tmp-generated-{name}": text for name, text in files.items()}
        write_files(Path(self.output_dir), named)
