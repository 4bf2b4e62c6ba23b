"""Reads an instruction file. `wiring` then checks it against an array."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ...support.document import Entry, read_document
from ...support.errors import did_you_mean
from ...support.limits import MAX_MEMORY_BYTES, MAX_NESTING, MAX_OPS, MAX_TILES
from ..ops import OPS, OpDef, parse_opcode
from ..types import I64, ValueType
from .model import (
    LOOPS,
    MOVES,
    RETURNS,
    Action,
    Configuration,
    Constant,
    Destination,
    Global,
    Instruction,
    Operand,
    Parameter,
    Port,
    Value,
)
from .operands import parse_operand

_ACTION_KEYS = (
    *("opcode", "src_operands", "src_types", "dst_types", "kind", "strides", "offset"),
    *("result", "bytes", "callee", "body", "outputs", "loop", "parent", "message", "rank"),
)
_PLACE_KEYS = ("id", "time_step", "invalid_iterations", "dst_operands", "latency")
_LARGE = 2**63 - 1
_MAX_STEP = 100_000
_MAX_ITEMS = 25 * MAX_OPS
_BASE_POSITION = {"gep": 0, "load": 0, "load_indexed": 0, "store": 1, "store_indexed": 1}


def read_configuration(path: Path) -> Configuration:
    return _Reader().configuration(read_document(path))


class _Reader:
    def __init__(self) -> None:
        self._items_read = 0

    def _items(self, entry: Entry) -> list[Entry]:
        """Counts the items, since YAML's aliases let a small file stand for a huge one."""
        items = entry.items()
        self._items_read += len(items)
        if self._items_read > _MAX_ITEMS:
            raise entry.error(f"the file has more than the limit of {_MAX_ITEMS} items")
        return items

    def configuration(self, root: Entry) -> Configuration:
        top = root.fields("array_config")["array_config"]
        fields = top.fields("columns", "rows", "compiled_ii", "cores")
        columns, rows = (fields[key].integer(1, MAX_TILES) for key in ("columns", "rows"))
        ii = fields["compiled_ii"].integer(1, _MAX_STEP)
        instructions = []
        for core in self._items(fields["cores"]):
            tile = core.fields("column", "row", "core_id", "entries")
            x, y = tile["column"].integer(0, columns - 1), tile["row"].integer(0, rows - 1)
            for slot, entry in self._operations(tile["entries"], ii):
                instructions.append(self._instruction(entry, x, y, slot, ii))
        if all(instruction.action.name in MOVES for instruction in instructions):
            raise top.error("the kernel has no instruction apart from moves")
        _check_loops(instructions, top)
        return Configuration(columns, rows, ii, tuple(instructions))

    def _operations(self, entries: Entry, ii: int) -> Iterator[tuple[int, Entry]]:
        for entry in self._items(entries):
            for group in self._items(entry.fields("entry_id", "instructions")["instructions"]):
                fields = group.fields("index_per_ii", "operations")
                slot = fields["index_per_ii"].integer(0, ii - 1)
                yield from ((slot, operation) for operation in self._items(fields["operations"]))

    def _instruction(self, entry: Entry, x: int, y: int, slot: int, ii: int) -> Instruction:
        fields = entry.fields(*_ACTION_KEYS, *_PLACE_KEYS)
        step = fields["time_step"].integer(0, _MAX_STEP)
        laps = fields["invalid_iterations"].integer(0, _MAX_STEP)
        if divmod(step, ii) != (laps, slot):
            raise fields["time_step"].error(
                f"at II {ii}, time_step {step} has index_per_ii {step % ii} and "
                f"invalid_iterations {step // ii}, not {slot} and {laps}"
            )
        action = self._action(entry, fields, None, 0)
        results = 1 if action.name in MOVES else len(action.result_types)
        targets = [_destination(item, results) for item in self._items(fields["dst_operands"])]
        id, latency = fields["id"].integer(0, _LARGE), fields["latency"].integer(1, _MAX_STEP, 1)
        return Instruction(id, x, y, step, action, tuple(targets), latency, entry.location)

    def _action(
        self, entry: Entry, fields: Mapping[str, Entry], values: int | None, depth: int
    ) -> Action:
        """`values` is how many values a fused op's member may read; None outside a fused op."""
        opcode, items = fields["opcode"].text(), self._items(fields["src_operands"])
        if opcode.lower() in MOVES and values is None:
            sources = tuple(_source(item, I64, None) for item in items)
            if len(sources) != 1 or not isinstance(sources[0], Port):
                raise entry.error(f"{opcode} moves one register or link")
            return Action(opcode.lower(), sources, (I64,))
        if (parsed := parse_opcode(opcode)) is None:
            known = [row.opcode(kind) for row in OPS.values() for kind in row.kinds or [""]]
            raise fields["opcode"].error(f"unknown opcode '{opcode}'", *did_you_mean(opcode, known))
        (row, kind), types = parsed, tuple(map(_type, self._items(fields["src_types"])))
        if len(types) != len(items):
            raise entry.error(f"{opcode} has {len(items)} src_operands but {len(types)} src_types")
        action = Action(
            row.name,
            tuple(_source(item, type, values) for item, type in zip(items, types, strict=True)),
            types,
            tuple(map(_type, self._items(fields["dst_types"]))),
            kind or (fields["kind"].choice("kind", row.kinds) if row.kinds else ""),
            tuple(item.integer(~_LARGE, _LARGE) for item in self._items(fields["strides"])),
            fields["offset"].integer(~_LARGE, _LARGE, 0),
            fields["loop"].integer(0, _LARGE, 0),
            fields["parent"].integer(0, _LARGE) if fields["parent"] else None,
            fields["result"].integer(0, MAX_OPS, 0),
            fields["bytes"].integer(0, MAX_MEMORY_BYTES, 0),
            fields["callee"].text(""),
            message=fields["message"].text(""),
            rank=fields["rank"].integer(0, _MAX_ITEMS, 0),
        )
        if row.name == "fused_op":
            action = self._fused(action, fields, depth)
        if fault := _fault(action, row):
            raise entry.error(f"{opcode} {fault}")
        return action

    def _fused(self, action: Action, fields: Mapping[str, Entry], depth: int) -> Action:
        if depth == MAX_NESTING:
            raise fields["body"].error(f"fused ops nest deeper than the limit of {MAX_NESTING}")
        types, body = list(action.source_types), []
        for item in self._items(fields["body"]):
            member = self._action(item, item.fields(*_ACTION_KEYS), len(types), depth + 1)
            for source, type in zip(member.sources, member.source_types, strict=True):
                if isinstance(source, Value) and types[source.number] != type:
                    raise item.error(f"%{source.number} is {types[source.number]}, not {type}")
            body.append(member)
            types += member.result_types
        outputs = tuple(item.integer(0, len(types) - 1) for item in self._items(fields["outputs"]))
        if tuple(types[k] for k in outputs) != action.result_types:
            raise fields["outputs"].error("the outputs of FUSED_OP must have its dst_types")
        return replace(action, body=tuple(body), outputs=outputs)


def _type(entry: Entry) -> ValueType:
    try:
        return ValueType.parse(entry.text())
    except ValueError as error:
        raise entry.error(str(error)) from None


def _operand(entry: Entry, type: ValueType) -> Operand:
    try:
        return parse_operand(entry.text(), type)
    except ValueError as error:
        raise entry.error(str(error)) from None


def _source(entry: Entry, type: ValueType, values: int | None) -> Operand:
    fields = entry.fields("operand", "color", "global", "dimension")
    operand = _operand(fields["operand"], type)
    if fields["global"]:
        return Global(fields["global"].text())
    if isinstance(operand, Parameter) and fields["dimension"]:
        return Parameter(operand.number, fields["dimension"].integer(0, MAX_OPS))
    if isinstance(operand, Value) and operand.number >= (values or 0):
        raise entry.error(f"there is no value %{operand.number} here")
    if isinstance(operand, Port) and values is not None:
        raise entry.error("a member of a fused op reads no register or link")
    return operand


def _destination(entry: Entry, results: int) -> Destination:
    fields = entry.fields("operand", "color", "result")
    if not isinstance(port := _operand(fields["operand"], I64), Port):
        raise entry.error(f"'{fields['operand'].text()}' is not a register or a direction")
    if (result := fields["result"].integer(0, MAX_OPS, 0)) >= results:
        raise entry.error(f"the instruction has no result {result}")
    return Destination(port, result)


def _fault(action: Action, row: OpDef) -> str | None:
    """What is wrong with an action's sources and results, as the end of a sentence."""
    count, results = len(action.sources), len(action.result_types)
    if row.sources not in (None, count):
        return f"takes {row.sources} sources, not {count}"
    gives_nothing = row.memory == "write" or row.name in (*RETURNS, "assert")
    due = {"loop_control": 2, "fused_op": results}.get(row.name, int(not gives_nothing))
    if results != due:
        return f"gives {due} results, not {results}"
    if row.name in _BASE_POSITION and count != _BASE_POSITION[row.name] + 1 + len(action.strides):
        return f"has {count} sources, which do not fit {len(action.strides)} strides"
    if row.name in LOOPS and not all(isinstance(s, Constant) for s in action.sources[-3:]):
        return "takes literals or arguments as its bounds"
    types = {*action.source_types, *(() if row.kind_key == "cmpType" else action.result_types)}
    if row.domain != "any" and (
        len(types) > 1 or (types.pop().kind == "float") != (row.domain == "float")
    ):
        return f"works on {row.domain} values of one type"
    return None


def _check_loops(instructions: Sequence[Instruction], top: Entry) -> None:
    loops: dict[int, Action] = {}
    for action in (a for each in instructions for a in each.action.walk() if a.name in LOOPS):
        first = loops.setdefault(action.loop, action)
        if (first.parent, first.sources[-3:]) != (action.parent, action.sources[-3:]):
            raise top.error(f"the counters of loop {action.loop} differ in bounds or parent")
    for number, action in loops.items():
        if action.parent is not None and not (action.parent in loops and action.parent < number):
            raise top.error(
                f"the parent of loop {number} must be a loop below it, not {action.parent}"
            )
