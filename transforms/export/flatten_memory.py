"""--flatten-memory"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    IntegerAttr,
    MemRefType,
    ModuleOp,
    StringAttr,
    SymbolRefAttr,
    UnitAttr,
    i32,
)
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from ...dialects import neura
from ...dialects.functions import ARGUMENT_NAME, Function, result_types, select_function
from ...dialects.location import error_at, locate
from ...dialects.neura import AccessOp, AddressingOp, ArrayOp, Source, predicated, value_type
from ...dialects.neura.checksum import mark_orders_complete
from ...dialects.semantics import constant_of, required_type
from ...dialects.xdsl_internals import ops_in, set_type
from ...support.errors import NeuraError
from ...target.export.profile import WORD_BYTES
from ...target.types import F32, I32, PTR
from ..dataflow.ctrl_to_data_flow import OrderMemoryAccesses
from ..dataflow.dead_code import remove_dead_ops
from ..editing import erase, terminator
from .builder import Builder, Word

FLAT = "neura.flat_memory"
"""Marks a function whose argument is the whole memory, in which word 0 holds 0."""
FINISHED = 1
"""What a function returns that has no result, or several. A run that hangs gives no such value."""


def word_access(
    address: Word, stored: Word | None = None, types: Sequence[Attribute] = ()
) -> AccessOp:
    """An access to the flat memory, not yet inserted."""
    kind = neura.StoreIndexedOp if stored else neura.LoadIndexedOp
    sources = [*([stored.source] if stored else []), StringAttr("%arg0"), address.source]
    return kind.build(sources, types, kind.layout([WORD_BYTES]))


def _check_types(op: ArrayOp) -> None:
    if isinstance(op, neura.DataflowReturnOp):
        if any(required_type(source, op) == PTR for source in op.sources):
            raise error_at(op, "the function returns an address, which means nothing elsewhere")
    elif isinstance(op, AccessOp):
        if (type := required_type(op.value, op)) not in (I32, F32, PTR):
            raise error_at(
                op,
                f"this {'store' if op.is_store else 'load'} of {type} is narrower than a word, "
                "and the target's memory holds whole words of 32 bits",
                "hold the data as int or float",
            )
    elif op.definition.memory or isinstance(op, neura.FusedOp):
        raise error_at(op, f"'{op.name}' cannot be exported")


def _terms(index: Source, stride: int, depth: int = 6) -> Iterator[tuple[Source, int]]:
    """`index * stride` as a sum, in which the strides are whole words if that can be shown.

    clang indexes by the byte where it has merged a row's length into the index.
    """
    op = neura.producer_of(index) if stride % WORD_BYTES and depth else None
    name = op.definition.name if op and value_type(op.result.type) == I32 else ""
    number = constant_of(op.sources[1]) if op and name in ("shl", "mul") else None
    if op and name in ("add", "sub"):
        yield from _terms(op.sources[0], stride, depth - 1)
        yield from _terms(op.sources[1], stride if name == "add" else -stride, depth - 1)
    elif op and number is not None:
        factor = number if name == "mul" else 1 << min(number % 2**32, 32)
        yield from _terms(op.sources[0], stride * factor, depth - 1)
    else:
        yield index, stride


def _linear_form(op: AddressingOp) -> tuple[list[tuple[Source, int]], int]:
    """The indices with their strides, and the offset, in bytes."""
    terms, offset = [], op.offset
    for given in zip(op.indices, op.strides, strict=True):
        for index, stride in _terms(*given):
            if isinstance(index, IntegerAttr) and index.type == i32:
                offset += stride * (constant_of(index) or 0)
            else:
                terms.append((index, stride))
    return terms, offset


def _needs_bytes(op: ArrayOp) -> bool:
    """Whether the op shows a pointer's bits, or may make one that lies within a word."""
    if isinstance(op, AccessOp) and required_type(op.value, op) == PTR:
        return True
    if isinstance(op, AddressingOp):
        terms, offset = _linear_form(op)
        return any(n % WORD_BYTES for n in (offset, *(stride for _, stride in terms)))
    return op.kind in ("ptrtoint", "inttoptr")


class _Flattener:
    """A pointer becomes an i32 that counts `unit` bytes: words, unless some op needs bytes."""

    def __init__(self, function: Function, places: dict[str, int], end: int) -> None:
        self.function, self.block, self.places = function, function.regions[0].block, places
        self.ops = [op for op in self.block.ops if isinstance(op, ArrayOp)]
        for op in self.ops:
            _check_types(op)
        is_aligned = not any(place % WORD_BYTES for place in places.values())
        self.unit = WORD_BYTES if is_aligned and not any(map(_needs_bytes, self.ops)) else 1
        self.results = end // WORD_BYTES
        self.count = len(result_types(function))
        self.words = self.results + self.count * (self.count > 1)
        """The size of the memory so far."""

    def run(self) -> None:
        for op in self.ops:
            op.sources = [self._placed(source, op) for source in op.sources]
        for result in (result for op in self.block.ops for result in op.results):
            if value_type(result.type) == PTR:
                set_type(result, predicated(i32))
        for op in self.ops:
            self._rewrite(op)
        self._merge_returns()

    def _placed(self, source: Source, op: ArrayOp) -> Source:
        """A literal for the address of an argument or a global."""
        if isinstance(source, SymbolRefAttr):
            name = f"@{source.root_reference.data}"
        elif argument := neura.argument_of(source, op):
            name = str(argument.number) + ".dim" * (argument.dimension is not None)
        else:
            is_null = isinstance(source, IntegerAttr) and required_type(source, op).bits > 32
            return IntegerAttr(0, i32) if is_null else source
        if name not in self.places:
            what = name if name.startswith("@") else f"argument {name}"
            raise error_at(op, f"{what} is neither a scalar that is bound nor placed in memory")
        return IntegerAttr(self.places[name] // self.unit, i32)

    def _address(self, op: AddressingOp, build: Builder) -> Word:
        terms, offset = _linear_form(op)
        total, base = build.literal(0), build(op.base)
        for source, stride in terms:
            index = build(source)
            index = index if index.type == i32 else build.op("sext", [index], i32)
            total += index * (stride // self.unit)
        # The literals come last and together, so that neighbouring accesses share the rest.
        if base.known is None:
            return total + base + offset // self.unit
        return total + (base + offset // self.unit)

    def _rewrite(self, op: ArrayOp) -> None:
        build = Builder(op)
        if isinstance(op, AccessOp):
            address = self._address(op, build).shift_right(2 * (self.unit == 1))
            new = word_access(address, build(op.value) if op.is_store else None, op.result_types)
            Rewriter.replace_op(op, locate(new, op))
            return
        if isinstance(op, neura.GepOp):
            found = self._address(op, build)
        elif isinstance(op, neura.AllocaOp):
            found = build.literal(self.words * WORD_BYTES // self.unit)
            self.words += -(-op.size // WORD_BYTES)
        elif op.kind == "inttoptr":
            found = build(op.sources[0]).as_word()
        elif op.kind == "ptrtoint":
            found = build.op("cast", [build(op.sources[0])], build(op.result).type, "trunc")
        else:
            return
        Rewriter.replace_op(op, [], [found.value])

    def _merge_returns(self) -> None:
        """Leaves one return of one word. Of several results, each is stored."""
        returns = [op for op in self.ops if isinstance(op, neura.DataflowReturnOp)]
        if not returns:
            raise error_at(self.function, "the function never returns")
        build, exits = Builder(terminator(self.block)), defaultdict[int, list[SSAValue]](list)
        for op in returns:
            first = op.first_result if isinstance(op, neura.ReturnValueOp) else 0
            for number, value in enumerate(op.operands, first):
                exits[number].append(value)
            erase(op)
        results = {}
        for number, values in exits.items():
            merged = build(values[0])
            for value in values[1:]:
                merged = build.op("phi", [merged, build(value)], merged.type)
            results[number] = merged.as_word()
        for number, word in results.items() if self.count > 1 else ():
            build.insert(word_access(build.literal(self.results + number), word))
        # The signal of a void return is 1 already.
        returned = results[0] & 0 | FINISHED if self.count > 1 else results[0]
        build.insert(neura.ReturnValueOp.build([returned.value]))


@dataclass(frozen=True)
class FlattenMemory(ModulePass):
    """Puts all that a graph accesses in one memory of words, which becomes its only argument.

    Pointers become integers, and the addresses of objects literals. The function then returns one
    word: its result, or else 1. Several results are stored from `end` on, and allocas follow them.
    An access that is narrower than a word is refused.

    places=0:64    load_indexed %arg0[%i] {strides = 8}    ->    load_indexed %memory[%i * 2 + 16]
    """

    name = "flatten-memory"

    places: tuple[str, ...] = ()
    """Such as 0:64,@table:128: the byte at which each pointer argument and each global lies."""
    end: int = WORD_BYTES
    """The first byte after those objects. Word 0 is the null pointer's, and holds 0."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        function = select_function(op)
        if not neura.is_dataflow(function):
            hint = "run --lower-to-data-flow first"
            raise error_at(function, "only a function that is one graph has a flat memory", hint)
        if self.end <= 0 or self.end % WORD_BYTES:
            raise NeuraError(f"the end is a positive multiple of {WORD_BYTES}, not {self.end}")
        # Afterwards no analysis could tell the objects apart.
        OrderMemoryAccesses().apply_to(ctx, function)
        flattener = _Flattener(function, dict(map(_parse_place, self.places)), self.end)
        flattener.run()
        graph = Block(arg_types=[MemRefType(i32, [flattener.words])])
        graph.add_ops([flattener.block.detach_op(each) for each in ops_in(flattener.block)])
        flat = func.FuncOp(function.sym_name.data, (graph.arg_types, [i32]), Region(graph))
        flat.attributes |= {k: function.attributes[k] for k in ("accelerator", "dataflow_mode")}
        flat.arg_attrs = ArrayAttr([DictionaryAttr({ARGUMENT_NAME: StringAttr("memory")})])
        flat.attributes[FLAT] = UnitAttr()
        for each in ops_in(op.body.block):
            erase(each)
        op.body.block.add_op(locate(flat, function))
        remove_dead_ops(flat)
        mark_orders_complete(graph)


def _parse_place(text: str) -> tuple[str, int]:
    if not (match := re.fullmatch(r"(.+):([0-9]{1,10})", text, re.DOTALL)):
        raise NeuraError(f"a place is written as 0:64 or @table:128, not as '{text}'")
    return match[1], int(match[2])
