"""Names values and blocks as MLIR's printer does."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from xdsl.dialects.builtin import IntegerAttr, IntegerType
from xdsl.ir import Block, Operation, Region, SSAValue

_FIXED_NAMES = {
    **{f"memref.{name}": name for name in ("alloc", "alloca", "dim", "cast", "subview", "view")},
    **{f"memref.{name}": name for name in ("collapse_shape", "expand_shape", "reinterpret_cast")},
    **{f"tensor.{name}": name for name in ("cast", "dim")},
    "memref.transpose": "transpose",
    "memref.assume_alignment": "assume_align",
    "tensor.reshape": "reshape",
    "memref.extract_aligned_pointer_as_index": "intptr",
    "memref.memory_space_cast": "memspacecast",
    **{f"tensor.{name}": name for name in ("concat", "from_elements", "splat")},
    "tensor.extract_slice": "extracted_slice",
    "tensor.insert_slice": "inserted_slice",
    "tensor.insert": "inserted",
    "linalg.broadcast": "broadcasted",
    "linalg.transpose": "transposed",
    "linalg.reduce": "reduced",
    "linalg.map": "mapped",
    "tensor.pad": "padded",
    "tensor.collapse_shape": "collapsed",
    "tensor.expand_shape": "expanded",
    "tensor.extract": "extracted",
}
_RESULT_NAMES = {
    "arith.addui_extended": ("sum", "overflow"),
    "arith.mulsi_extended": ("low", "high"),
    "arith.mului_extended": ("low", "high"),
}
_ARGUMENT_NAMES = {
    "linalg.generic": ("in", "out"),
    "linalg.reduce": ("in", "init"),
    "linalg.map": ("in", "init"),
}
"""For the arguments of the op's body that stand for its inputs, and for the rest."""


def _constant_name(op: Operation) -> str:
    value = op.get_attr_or_prop("value")
    if not isinstance(value, IntegerAttr):
        return "cst"
    if not isinstance(value.type, IntegerType):
        return f"c{value.value.data}"
    if value.type.width.data == 1:
        return "true" if value.value.data else "false"
    return f"c{value.value.data}_{value.type}"


def _groups(op: Operation) -> Sequence[tuple[str | None, int]]:
    """The op's results in groups, each with its name, or with None for a number."""
    if op.name == "arith.constant":
        return [(_constant_name(op), 1)]
    if op.name == "memref.extract_strided_metadata" and (rank := len(op.results) // 2 - 1) >= 0:
        groups = [("base_buffer", 1), ("offset", 1), ("sizes", rank), ("strides", rank)]
        return groups if rank else groups[:2]
    if op.name in _RESULT_NAMES:
        return [(name, 1) for name in _RESULT_NAMES[op.name]]
    if hasattr(op, "result_names"):
        named: Sequence[tuple[str, int]] = op.result_names()
        return named
    return [(_FIXED_NAMES.get(op.name), len(op.results))]


@dataclass
class _Scope:
    values: int = 0
    arguments: int = 0
    conflicts: int = 0
    used: ChainMap[str, None] = field(default_factory=ChainMap)

    def name(self, wanted: str | None) -> str:
        if wanted is None:
            self.values += 1
            return f"%{self.values - 1}"
        name = wanted
        while name in self.used:
            name, self.conflicts = f"{wanted}_{self.conflicts}", self.conflicts + 1
        self.used[name] = None
        return f"%{name}"


class ValueNames:
    """Sibling regions reuse names, except in the generic form, where only numbers are used."""

    def __init__(self, root: Operation, generic: bool) -> None:
        self.generic = generic
        self.values: dict[SSAValue, str] = {}
        self.blocks: dict[Block, int] = {}
        self.definitions: dict[Operation, str] = {}
        """What stands before each op's `=`."""
        scope = _Scope()
        self._name_results(root, scope)
        pending = [(region, scope) for region in root.regions]
        while pending:
            region, outer = pending.pop()
            scope = outer if generic else replace(outer, used=outer.used.new_child())
            self._name_region(region, scope)
            pending += (
                (r, scope) for block in region.blocks for op in block.ops for r in op.regions
            )

    def _name_region(self, region: Region, scope: _Scope) -> None:
        owner: Any = region.parent
        special = None if self.generic else _ARGUMENT_NAMES.get(owner.name)
        for number, block in enumerate(region.blocks):
            self.blocks[block] = number
            for argument in block.args:
                if special:
                    self.values[argument] = scope.name(special[argument.index >= len(owner.inputs)])
                    continue
                self.values[argument] = scope.name(None if number else f"arg{scope.arguments}")
                scope.arguments += not number
            for op in block.ops:
                self._name_results(op, scope)

    def _name_results(self, op: Operation, scope: _Scope) -> None:
        if not op.results:
            return
        results, parts = iter(op.results), []
        for wanted, size in [(None, len(op.results))] if self.generic else _groups(op):
            name = scope.name(wanted)
            parts.append(name if size == 1 else f"{name}:{size}")
            for k in range(size):
                self.values[next(results)] = name if size == 1 else f"{name}#{k}"
        self.definitions[op] = ", ".join(parts)
