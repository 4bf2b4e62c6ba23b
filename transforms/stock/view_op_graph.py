"""--view-op-graph"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass

from ...dialects.printer import attribute_text


def _quoted(*lines: str) -> str:
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("\n", " ") for line in lines)
    return '"' + "\\n".join(escaped) + '"'


class _Drawing:
    def __init__(self, options: ViewOpGraph) -> None:
        self.options = options
        self.lines = ["digraph G {", "  compound = true;"]
        self.nodes: dict[Operation | SSAValue, str] = {}
        self.count, self.indent = 0, "  "

    def node(self, settings: str) -> str:
        self.count += 1
        self.lines.append(f"{self.indent}v{self.count} [{settings}];")
        return f"v{self.count}"

    @contextmanager
    def cluster(self, label: str) -> Iterator[str]:
        """Gives a node in the cluster for edges to end at."""
        self.count += 1
        self.lines.append(f"{self.indent}subgraph cluster_{self.count} {{")
        self.indent += "  "
        anchor = self.node('label = " ", shape = plain')
        self.lines.append(f"{self.indent}label = {label};")
        yield anchor
        self.indent = self.indent[2:]
        self.lines.append(f"{self.indent}}}")

    def short(self, text: str) -> str:
        most = self.options.max_label_len
        return text if len(text) <= most else f"{text[:most]}..."

    def label(self, op: Operation) -> str:
        title = op.name
        if self.options.print_result_types:
            title += f" : ({self.short(', '.join(map(attribute_text, op.result_types)))})"
        settings = op.properties | op.attributes if self.options.print_attrs else {}
        rows = [f"{key}: {self.short(attribute_text(settings[key]))}" for key in sorted(settings)]
        return _quoted(title, "", *rows) if rows else _quoted(title)

    def add_op(self, op: Operation) -> None:
        if op.regions:
            with self.cluster(self.label(op)) as name:
                for block in (block for region in op.regions for block in region.blocks):
                    self.add_block(block)
        else:
            name = self.node(f"label = {self.label(op)}, shape = ellipse")
        self.nodes |= dict.fromkeys([op, *op.results], name)

    def add_block(self, block: Block) -> None:
        with self.cluster('""'):
            for argument in block.args:
                self.nodes[argument] = self.node(f'label = "arg{argument.index}", shape = ellipse')
            for op in block.ops:
                self.add_op(op)

    def edges(self, op: Operation) -> Iterator[str]:
        for number, value in enumerate(op.operands if self.options.print_data_flow_edges else ()):
            label = number if len(op.operands) > 1 else ""
            yield f'  {self.nodes[value]} -> {self.nodes[op]} [label = "{label}", style = solid];'
        if self.options.print_control_flow_edges:
            for following in (op.next_op, *(block.first_op for block in op.successors)):
                if following is not None:
                    yield f"  {self.nodes[op]} -> {self.nodes[following]} [style = dashed];"


@dataclass(frozen=True)
class ViewOpGraph(ModulePass):
    """Prints the ops as a Graphviz graph on stderr, and leaves the IR as it is.

    neura-opt kernel.mlir --view-op-graph 2> graph.dot
    """

    name = "view-op-graph"

    max_label_len: int = 20
    """Where to cut the text of a type or an attribute."""
    print_attrs: bool = True
    """Show the ops' attributes."""
    print_result_types: bool = True
    """Show the types of their results."""
    print_data_flow_edges: bool = True
    """Draw an edge from each value to its users."""
    print_control_flow_edges: bool = False
    """Draw a dashed edge from each op to those that may run next."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        drawing = _Drawing(self)
        drawing.add_op(op)
        edges = (edge for inner in op.walk() for edge in drawing.edges(inner))
        print(*drawing.lines, *edges, "}", sep="\n", file=sys.stderr)
