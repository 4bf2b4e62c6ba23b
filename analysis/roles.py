"""What a function does with its input, as far as that helps to make up input that suits it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from xdsl.dialects.builtin import (
    AffineMapAttr,
    AffineSetAttr,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    IntegerAttr,
    MemRefType,
)
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from ..dialects import llvm
from ..dialects.functions import callee_of
from ..dialects.semantics import meaning_of
from .access import access_of, own_accesses
from .alias import MemoryObject, objects_of
from .cfg import incoming

_NEED_POSITIVE = ("div", "rem", "udiv", "urem", "shl", "lshr", "ashr")
_NUMBER = re.compile(r"(?<![\w.])\d+(?![\w.])")


def index_objects(ops: Sequence[Operation]) -> set[MemoryObject]:
    """The objects whose contents go into addresses or loop bounds."""
    roots: list[SSAValue] = []
    for op in ops:
        if access := access_of(op):
            roots += [operand for operand in op.operands if operand is not access.value]
        elif op.name in ("affine.for", "scf.for"):
            roots += op.operands[: len(op.operands) - len(op.results)]
    return _loaded_from(roots)


def divisor_objects(ops: Sequence[Operation]) -> set[MemoryObject]:
    """The objects whose contents go into divisors or shift amounts."""
    named = ((op, meaning_of(op)) for op in ops)
    return _loaded_from(
        op.operands[-1] for op, meaning in named if meaning and meaning.name in _NEED_POSITIVE
    )


def marks_an_end(pointer: SSAValue, ops: Sequence[Operation]) -> bool:
    """Whether a pointer is only compared or subtracted, as the end of a range is."""
    if not pointer.uses or any(callee_of(use.operation) for use in pointer.uses):
        return False
    accesses = (access for op in ops for access in own_accesses(op))
    return not any(pointer in (access.objects or ()) for access in accesses)


def _loaded_from(roots: Iterable[SSAValue]) -> set[MemoryObject]:
    """The objects that the loads in a backward slice read."""
    found, seen, pending = set[MemoryObject](), set[SSAValue](), list(roots)
    while pending:
        if (value := pending.pop()) in seen:
            continue
        seen.add(value)
        if isinstance(value, BlockArgument):
            pending += [values[value.index] for _, values in incoming(value.block)]
        elif isinstance(op := value.owner, Operation):
            if (access := access_of(op)) and access.base is not None:
                found.update(objects_of(access.base, op))
            elif not ((meaning := meaning_of(op)) and meaning.name in ("icmp", "fcmp", "and")):
                pending += op.operands  # whatever is compared or masked may have any value
    return found


def stated_numbers(ops: Sequence[Operation]) -> set[int]:
    """The integers in constants, loop bounds and cases. Fuzzers call this a dictionary."""
    found = set[int]()
    for op in ops:
        for key, attribute in (op.properties | op.attributes).items():
            if isinstance(attribute, AffineMapAttr | AffineSetAttr):
                found.update(map(int, _NUMBER.findall(str(attribute.data))))
            elif isinstance(attribute, IntegerAttr) and key == "value":
                found.add(attribute.value.data)
            elif isinstance(attribute, DenseIntOrFPElementsAttr | DenseArrayBase) and "case" in key:
                found.update(map(int, attribute.get_values()))
    return found


def shapes_in(ops: Sequence[Operation]) -> Iterator[Sequence[int]]:
    """The shape of each array that is accessed. A size that is not stated is negative."""
    for op in ops:
        if isinstance(op, llvm.GEPOp):
            yield (-1, *_array_shape(op.properties["elem_type"]))
        elif access_of(op):
            yield from (v.type.get_shape() for v in op.operands if isinstance(v.type, MemRefType))


def _array_shape(type: Attribute) -> tuple[int, ...]:
    if not isinstance(type, llvm.LLVMArrayType):
        return ()
    return (type.size.data, *_array_shape(type.type))
