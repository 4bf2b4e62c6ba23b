"""Writes a configuration as YAML and as assembly, laid out as the C++ Neura lays them out."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any, TypeAlias

from ..ops import OPS
from ..types import ValueType
from .model import (
    LOOPS,
    MOVES,
    Action,
    Configuration,
    Destination,
    Global,
    Instruction,
    Operand,
    Parameter,
    Side,
)
from .operands import operand_text

Document: TypeAlias = dict[str, Any]

COLOR = "RED"  # the array has one channel


def quoted(text: str) -> str:
    """`text` as a YAML string on one line."""
    if re.fullmatch(r"[ !#-\[\]-~]*", text):
        return f'"{text}"'
    import yaml

    return yaml.dump(text, default_style='"', width=2**30).strip()


def block_yaml(document: Document) -> str:
    """YAML in which lists of maps are indented blocks, and other lists stand on one line."""
    return "".join(f"{line}\n" for line in _lines(document, ""))


def _inline(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return quoted(value) if isinstance(value, str) else str(value)


def _lines(document: Document, indent: str) -> Iterator[str]:
    for key, value in document.items():
        if isinstance(value, dict):
            yield f"{indent}{key}:"
            yield from _lines(value, indent + "  ")
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            yield f"{indent}{key}:"
            for item in value:
                first, *rest = _lines(item, indent + "    ")
                yield from (f"{indent}  - {first.lstrip()}", *rest)
        else:
            yield f"{indent}{key}: {_inline(value)}"


def _cores(config: Configuration) -> Iterator[tuple[int, int, list[tuple[int, list[Instruction]]]]]:
    """Each busy tile's x, y and slots, each slot with its instructions."""

    def order(i: Instruction) -> tuple[int, ...]:
        return i.y, i.x, i.time_step % config.ii, i.action.name in MOVES, i.time_step, i.id

    for (x, y), core in groupby(sorted(config.instructions, key=order), lambda i: (i.x, i.y)):
        slots = groupby(core, lambda i: i.time_step % config.ii)
        yield x, y, [(slot, list(group)) for slot, group in slots]


def to_yaml(
    config: Configuration, describe: Callable[[Instruction, int], Document] | None = None
) -> str:
    """`describe` gives the keys of an instruction at an II, for a reader that takes others."""
    cores, describe = [], describe or _operation
    for x, y, slots in _cores(config):
        groups = [
            {"index_per_ii": slot, "operations": [describe(i, config.ii) for i in group]}
            for slot, group in slots
        ]
        entries = [{"entry_id": "entry0", "instructions": groups}]
        cores.append(
            {"column": x, "row": y, "core_id": str(y * config.columns + x), "entries": entries}
        )
    array = {"columns": config.columns, "rows": config.rows, "compiled_ii": config.ii}
    return block_yaml({"array_config": array | {"cores": cores}})


def _operation(instruction: Instruction, ii: int) -> Document:
    action = _action(instruction.action)
    head = {
        "opcode": action.pop("opcode"),
        "id": instruction.id,
        "time_step": instruction.time_step,
        "invalid_iterations": instruction.time_step // ii,
        "src_operands": action.pop("src_operands", None),
        "dst_operands": [_destination(each) for each in instruction.destinations] or None,
        "latency": instruction.latency if instruction.latency > 1 else None,
    }
    return {key: value for key, value in head.items() if value is not None} | action


def _destination(destination: Destination) -> Document:
    which = {"result": destination.result} if destination.result else {}
    return {"operand": operand_text(destination.port), "color": COLOR, **which}


def _source(operand: Operand, type: ValueType) -> Document:
    written: Document = {"operand": operand_text(operand, type), "color": COLOR}
    if isinstance(operand, Global):
        written["global"] = operand.name
    if isinstance(operand, Parameter) and operand.dimension is not None:
        written["dimension"] = operand.dimension
    return written


def _action(action: Action) -> Document:
    is_move = action.name in MOVES
    stated = {
        "opcode": action.opcode,
        "src_operands": list(map(_source, action.sources, action.source_types)),
        "src_types": [] if is_move else list(map(str, action.source_types)),
        "dst_types": list(map(str, action.result_types)),
        "kind": "" if is_move or OPS[action.name].kind_key != "nan_semantic" else action.kind,
        "strides": list(action.strides),
        "offset": action.offset,
        "result": action.first_result,
        "bytes": action.size,
        "callee": action.callee,
        "message": action.message,
        "rank": action.rank,
        "body": [_action(member) for member in action.body],
        "outputs": list(action.outputs),
    }
    written = {key: value for key, value in stated.items() if value}
    if action.name in LOOPS:
        written["loop"] = action.loop
    if action.parent is not None:
        written["parent"] = action.parent
    return written


def to_assembly(config: Configuration) -> str:
    lines = [f"# Compiled II: {config.ii}"]
    for x, y, slots in _cores(config):
        lines += ["", f"PE({x},{y}):"]
        for slot, group in slots:
            lines.append("{")
            for instruction in group:
                step = instruction.time_step
                lines.append(
                    f"  {assembly_line(instruction)} (t={step}, inv_iters={step // config.ii})"
                )
            lines.append(f"}} (idx_per_ii={slot})")
    return "\n".join(lines) + "\n\n"


def assembly_line(instruction: Instruction) -> str:
    """`ADD, [$0], [#1] -> [EAST, RED]`."""
    action = instruction.action
    sources = map(_bracketed, action.sources, action.source_types)
    targets = ", ".join(_bracketed(each.port) for each in instruction.destinations)
    return ", ".join([action.opcode, *sources]) + (f" -> {targets}" if targets else "")


def _bracketed(operand: Operand, type: ValueType | None = None) -> str:
    color = f", {COLOR}" if isinstance(operand, Side) else ""
    return f"[{operand_label(operand, type)}{color}]"


def operand_label(operand: Operand, type: ValueType | None = None) -> str:
    """An operand for people to read, with what the YAML says in further keys."""
    if isinstance(operand, Global):
        return f"@{quoted(operand.name)[1:-1]}"
    if isinstance(operand, Parameter) and operand.dimension is not None:
        return f"arg{operand.number}.dim{operand.dimension}"
    return operand_text(operand, type)
