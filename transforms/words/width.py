"""What fits a word, and the errors for what does not."""

from __future__ import annotations

from xdsl.ir import Operation, SSAValue

from ...analysis.block_ranges import all_of, integer_bits
from ...analysis.ranges import Interval
from ...dialects.location import error_at
from ...dialects.neura import ArrayOp, source_value_type
from ...support.errors import NeuraError
from ...target.array import Array
from ...target.types import ValueType

WORD = 32
"""The one width below 64 bits that an array can have."""
SIGNED, UNSIGNED = all_of(WORD), Interval(0, 2**WORD - 1)

LOW_WORDS = "neura.low_words"
"""Marks a unit that gives the same results if its integers keep only their low words."""

KEY = f"the array's words have {WORD} bits ('word_bits')"


def is_wide(value: SSAValue) -> bool:
    """Whether this is a scalar integer of more than a word."""
    return integer_bits(value) > WORD


def too_wide(op: Operation, what: str, *notes: str) -> NeuraError:
    return error_at(op, f"{what}, but {KEY}", *notes)


def _bits(type: ValueType) -> int:
    return (WORD if type.kind == "ptr" else type.bits) * max(1, type.lanes)


def check_word_width(unit: Operation, array: Array, but_integers: bool = False) -> None:
    """Refuses a unit with a value that is wider than the array's words."""
    if array.word_bits > WORD:
        return
    ops = [op for op in unit.walk() if isinstance(op, ArrayOp)]
    # A constant may have been hoisted far from its line, so an op that uses it is named first.
    for op in sorted(ops, key=lambda op: op.definition.name == "constant"):
        # A constant has the type of its result: the literal of a null pointer is an i64.
        sources = () if op.definition.name == "constant" else op.sources
        types = [source_value_type(source, op) for source in (*sources, *op.values)]
        if op.definition.name.startswith("store") and types[0] and types[0].kind == "ptr":
            raise too_wide(op, "a pointer in memory has 64 bits", "store an index instead")
        for type in (type for type in types if type and _bits(type) > WORD):
            if type.kind == "int" and not type.lanes and but_integers:
                continue
            is_double = type.kind == "float" and not type.lanes
            hints = ["in C, use float with constants and functions such as 0.1f and expf"]
            what = f"'{op.name}' works on {type}, which has {_bits(type)} bits"
            raise too_wide(op, what, *hints * is_double)
