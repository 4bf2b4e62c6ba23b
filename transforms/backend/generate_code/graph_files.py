"""Writes the graph of a kernel's instructions, moves included, as YAML and as DOT."""

from __future__ import annotations

from ....target.instructions.writer import block_yaml
from .configuration import Code

_FILLS = {"data_mov": "lightgreen", "ctrl_mov": "lightyellow"}


def graph_yaml(code: Code) -> str:
    nodes = [
        {
            "id": i.id,
            "opcode": i.action.opcode,
            "tile_x": i.x,
            "tile_y": i.y,
            "time_step": i.time_step,
        }
        for i in code.wiring.config.instructions
    ]
    edges = [{"from": source, "to": target} for source, target in code.edges]
    return block_yaml({"nodes": nodes, "edges": edges})


def graph_dot(code: Code) -> str:
    lines = ["digraph DFG {", "  rankdir=LR;", "  node [shape=box, style=filled];"]
    for i in code.wiring.config.instructions:
        label = rf"{i.action.opcode}\nID={i.id}\n({i.x},{i.y}) t={i.time_step}"
        lines.append(
            f'  n{i.id} [label="{label}", fillcolor={_FILLS.get(i.action.name, "white")}];'
        )
    lines += [f"  n{source} -> n{target};" for source, target in code.edges]
    return "\n".join([*lines, "}", ""])
