"""Prints IR as MLIR does, so that FileCheck lines written for mlir-opt keep their form."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Any

from xdsl.dialects.builtin import (
    AffineMapAttr,
    AffineSetAttr,
    AnyFloat,
    ArrayAttr,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerAttr,
    MemRefType,
    ModuleOp,
    UnregisteredOp,
    f64,
    i1,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.printer import Printer

from .float_literals import dense_values
from .float_text import float_text
from .value_names import ValueNames
from .weights import MappedWeights, WeightPool, is_splat

PRINTERS: dict[str, Callable[[Any, MlirPrinter], None]] = {}
"""By op name: what prints a stock op after its name, where xDSL's syntax is not MLIR's."""
ATTRIBUTE_PRINTERS: dict[type[Attribute], Callable[[Any, Printer], None]] = {}
"""The same for whole attributes and types, by class."""

_WITH_PRINTERS = ("affine", "arith", "cf", "func", "memref", "scf", "tensor")
_MOST_LISTED = 100
_ALIAS = re.compile("\0(\\d+)\0")


@cache
def _printer_of(name: str) -> Callable[[Any, MlirPrinter], None] | None:
    if (dialect := name.partition(".")[0]) in _WITH_PRINTERS:
        import_module(f"neura.dialects.stock.{dialect}")
    return PRINTERS.get(name)


class MlirPrinter(Printer):
    def __init__(self, root: Operation, generic: bool = False, debuginfo: bool = False) -> None:
        super().__init__(print_generic_format=generic)
        self.with_locations = debuginfo
        self.names = ValueNames(root, generic)
        self.parts: list[str] = []
        self.weights: WeightPool | None = None
        """The initial values that are named, and not written out."""
        self._texts: dict[int, tuple[Attribute, str]] = {}
        self._aliases: dict[str, tuple[int, str]] = {}
        """For each aliased text, its number in the order of finding, and its kind of name."""

    def print_string(self, text: str, *, indent: int | None = None) -> None:
        if "\n" in text:
            text = text.replace("\n", "\n" + "  " * (self._indent if indent is None else indent))
        self.parts.append(text)

    def print_string_literal(self, string: str) -> None:
        """A file's name may have bytes that are not UTF-8."""
        self.print_bytes_literal(string.encode(errors="replace"))

    def _print_new_line(self, indent: int | None = None, print_message: bool = True) -> None:
        self.print_string("\n", indent=indent)

    def name_of(self, value: SSAValue) -> str:
        return self.names.values.get(value, "<<UNKNOWN SSA VALUE>>")

    def names_of(self, values: Iterable[SSAValue]) -> str:
        return ", ".join(map(self.name_of, values))

    def texts_of(self, attributes: Iterable[Attribute]) -> str:
        return ", ".join(map(self.text_of, attributes))

    def print_float(self, value: float, type: AnyFloat) -> None:
        self.parts.append(float_text(value, type))

    def print_ssa_value(self, value: SSAValue) -> str:
        self.parts.append(name := self.name_of(value))
        return name[1:]

    def print_block_name(self, block: Block) -> str:
        self.parts.append(name := f"^bb{self.names.blocks.get(block, '?')}")
        return name[1:]

    def print_block(
        self, block: Block, print_block_args: bool = True, print_block_terminator: bool = True
    ) -> None:
        if print_block_args:
            self._print_new_line()
            self.print_block_name(block)
            if block.args:
                with self.in_parens():
                    self.print_list(block.args, self.print_block_argument)
            self.parts.append(f":{self._predecessors(block)}")
        super().print_block(block, False, print_block_terminator)

    def _predecessors(self, block: Block) -> str:
        numbers = sorted(self.names.blocks.get(other, 0) for other in block.predecessors())
        names = ", ".join(f"^bb{number}" for number in numbers)
        if not numbers:
            return "  // no predecessors" if block.prev_block else ""
        return f"  // pred: {names}" if len(numbers) == 1 else f"  // {len(numbers)} preds: {names}"

    def print_successors(self, successors: Sequence[Block]) -> None:
        if successors:
            with self.in_square_brackets():
                self.print_list(successors, self.print_block_name)

    def print_attr_dict(self, attr_dict: Mapping[str, Attribute]) -> None:
        super().print_attr_dict({key: attr_dict[key] for key in sorted(attr_dict)})

    def print_attribute(self, attribute: Attribute) -> None:
        self.parts.append(self.text_of(attribute))

    def text_of(self, attribute: Attribute) -> str:
        if known := self._texts.get(id(attribute)):
            return known[1]
        outer, self.parts = self.parts, []
        alias = self._print_in_full(attribute)
        text, self.parts = "".join(self.parts), outer
        if isinstance(attribute, MemRefType):
            text = text.replace(" : i64>", ">")  # of the memory space
        if alias:
            text = f"\0{self._aliases.setdefault(text, (len(self._aliases), alias))[0]}\0"
        self._texts[id(attribute)] = attribute, text
        return text

    def _print_in_full(self, attribute: Attribute) -> str | None:
        """Returns the name of the attribute's alias, if MLIR gives it one."""
        if isinstance(attribute, AffineMapAttr | AffineSetAttr):
            from .stock.affine_text import map_text, set_text

            if isinstance(attribute, AffineMapAttr):
                self.parts.append(map_text(attribute.data))
                return "map"
            self.parts.append(set_text(attribute.data))
            return "set"
        if isinstance(attribute, MappedWeights):
            self._print_dense(attribute.to_dense())
        elif isinstance(attribute, DenseIntOrFPElementsAttr):
            self._print_dense(attribute)
        elif isinstance(attribute, ArrayAttr):
            self.parts.append(f"[{', '.join(map(self._element_text, attribute.data))}]")
        elif custom := ATTRIBUTE_PRINTERS.get(type(attribute)):
            custom(attribute, self)
        else:
            super().print_attribute(attribute)
        alias_name: Callable[[], str | None] = getattr(attribute, "alias_name", lambda: None)
        return alias_name()

    def _print_dense(self, dense: DenseIntOrFPElementsAttr) -> None:
        """xDSL would take 0.0 and -0.0 for one value, and would unpack a large constant."""
        data, count = dense.data.data, len(dense)
        self.parts.append("dense<")
        if is_splat(dense):
            only: Any = next(dense.iter_values())
            only = only if only == only else dense_values(dense)[0]  # a NaN, with its bits
            dense._print_one_elem(only, self)
        elif count > _MOST_LISTED and dense.get_element_type() != i1:
            self.parts.append(f'"0x{data.hex().upper()}"')
        elif count:
            dense._print_dense_list(dense_values(dense), dense.get_shape(), self)
        self.parts.append(f"> : {self.text_of(dense.type)}")

    def _element_text(self, element: Attribute) -> str:
        text = self.text_of(element)
        is_default = isinstance(element, IntegerAttr | FloatAttr) and element.type in (i64, f64)
        return text.partition(" : ")[0] if is_default and not text.startswith("0x") else text

    def print_op(self, op: Operation) -> None:
        self._print_without_location(op)
        if self.with_locations:
            self.parts.append(f" {self.text_of(op.location)}")

    def _print_without_location(self, op: Operation) -> None:
        if op.results:
            self.parts.append(f"{self.names.definitions[op]} = ")
        if isinstance(op, UnregisteredOp):  # xDSL keeps its name among its attributes
            self.parts.append(f'"{(name := op.op_name).data}"')
            del op.attributes["op_name__"]
            self.print_op_with_default_format(op)
            op.attributes["op_name__"] = name
            return
        custom = _printer_of(op.name)
        if self.print_generic_format or not (custom or type(op).print is not Operation.print):
            self.parts.append(f'"{op.name}"')
            self.print_op_with_default_format(op)
            return
        parent = op.parent_op()
        implied = "func." if parent is not None and parent.name == "func.func" else "builtin."
        is_short = op.name == "builtin.module" or implied == "func."
        self.parts.append(op.name.removeprefix(implied) if is_short else op.name)
        if custom:
            custom(op, self)
        else:
            op.print(self)

    def finish(self) -> str:
        """The aliases' definitions, each after those that it uses, then all that was printed."""
        depths: list[int] = []
        for text in self._aliases:
            depths.append(1 + max((depths[int(n)] for n in _ALIAS.findall(text)), default=0))
        ordered = sorted(self._aliases.items(), key=lambda item: (depths[item[1][0]], item[1][1]))
        names, lines, counts = {}, [], Counter[str]()
        for text, (number, kind) in ordered:
            names[number] = f"#{kind}{counts[kind] or ''}"
            counts[kind] += 1
            lines.append(f"{names[number]} = {text}\n")
        return _ALIAS.sub(lambda match: names[int(match[1])], "".join([*lines, *self.parts, "\n"]))


def print_module(module: Operation, generic: bool = False, debuginfo: bool = False) -> str:
    """The text of a module, or of any op that is isolated from above."""
    printer = MlirPrinter(module, generic, debuginfo)
    printer.print_op(module)
    return printer.finish()


def print_without_weights(module: Operation, weights: WeightPool) -> str:
    """As `print_module`, for a file that has `weights` in a file beside it."""
    printer = MlirPrinter(module)
    printer.weights = weights
    printer.print_op(module)
    return printer.finish() + weights.section()


def attribute_text(attribute: Attribute) -> str:
    """The text of an attribute or a type by itself, with no aliases."""
    printer = MlirPrinter(ModuleOp([]))
    text, aliased = printer.text_of(attribute), list(printer._aliases)
    while _ALIAS.search(text):
        text = _ALIAS.sub(lambda match: aliased[int(match[1])], text)
    return text
