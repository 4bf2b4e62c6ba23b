"""Which ops may be moved, merged or dropped."""

from __future__ import annotations

from xdsl.ir import Operation
from xdsl.traits import Pure

from neura.dialects.neura import ArrayOp
from neura.dialects.semantics import constant_of, meaning_of, sources_of
from neura.target.ops import OPS

_PLAIN = (
    *("affine.apply", "affine.min", "affine.max", "memref.dim", "memref.get_global"),
    *("memref.subview", "memref.cast", "memref.collapse_shape", "memref.expand_shape"),
    "arith.ceildivui",
)
_DIVISIONS = (
    "div",
    "rem",
    "udiv",
    "urem",
    "arith.floordivsi",
    "arith.ceildivsi",
    "arith.ceildivui",
)


def is_pure(op: Operation) -> bool:
    """Whether the op's results depend on its operands alone. It may still trap."""
    if op.regions or not op.results:
        return False
    return op.name in _PLAIN or op.has_trait(Pure) or meaning_of(op) is not None


def is_assertion(op: Operation) -> bool:
    """Whether the op touches no memory, but may stop the run."""
    return op.name in ("cf.assert", "neura.assert")


def is_speculatable(op: Operation) -> bool:
    """Whether the op may also run where the program would not have run it."""
    if not is_pure(op):
        return False
    meaning = meaning_of(op)
    if (meaning.name if meaning else op.name) in _DIVISIONS:
        divisor = constant_of(sources_of(op)[1])
        return isinstance(divisor, int) and divisor != 0
    if meaning:
        return not OPS[meaning.name].traps
    return not isinstance(op, ArrayOp) or op.name in ("neura.constant", "neura.gep")
