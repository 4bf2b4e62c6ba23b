"""The flags of `llvm` ops, such as `nsw` and `reassoc`, as sets of LLVM's words."""

from __future__ import annotations

from collections.abc import Mapping

from xdsl.dialects.llvm import FastMathAttr, OverflowAttr
from xdsl.dialects.utils import BitEnumAttribute
from xdsl.ir import Attribute, Operation

from ..printer import ATTRIBUTE_PRINTERS

FlagsAttr = FastMathAttr | OverflowAttr
FAST_MATH: Mapping[str, Attribute] = {"fastmathFlags": FastMathAttr(None)}
OVERFLOW: Mapping[str, Attribute] = {"overflowFlags": OverflowAttr(None)}
FLAG_PROPERTIES = {
    "disjoint": "isDisjoint",
    "exact": "isExact",
    "inbounds": "inbounds",
    "nneg": "nonNeg",
    "volatile": "volatile_",
}
_IN_MLIR_ORDER = ("nsw", "nuw", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc")


def flags_of(op: Operation) -> frozenset[str]:
    """The flags of an `llvm`, `arith` or `math` op."""
    found = {flag for flag, key in FLAG_PROPERTIES.items() if key in op.properties}
    for value in op.properties.values():
        if isinstance(value, BitEnumAttribute):
            found.update(flag.value for flag in value.data)
    return frozenset(found)


def flags_attribute(kind: type[FlagsAttr], words: frozenset[str]) -> Attribute:
    """The attribute for those of `words` that it knows. `fast` is all the fast-math flags."""
    return kind.new(frozenset(f for f in kind.enum_type if words & {f.value, kind.all_value}))


def flags_text(flags: FlagsAttr) -> str:
    if flags.all_value and len(flags.data) == len(flags.enum_type):
        return flags.all_value
    return ", ".join(sorted((f.value for f in flags.data), key=_IN_MLIR_ORDER.index)) or "none"


for _kind in (FastMathAttr, OverflowAttr):
    ATTRIBUTE_PRINTERS[_kind] = lambda a, printer: printer.print_string(
        f"#{a.name}<{flags_text(a)}>"
    )
