"""Which ops may be moved, merged or dropped."""

from __future__ import annotations

from xdsl.ir import Operation
from xdsl.traits import Pure

from neura.dialects.neura import ArrayOp
from neura.dialects.semantics import constant_of, meaning_of, sources_of
from neura.target.ops import OPS

_PLAIN = ("affine.apply", "affine.min", "affine.max", "memref.dim", "memref.get_global")


def is_pure(op: Operation) -> bool:
    """Whether the op's results depend on its operands alone. It may still trap."""
    if op.regions or not op.results:
        return False
    return op.name in _PLAIN or op.has_trait(Pure) or meaning_of(op) is not None


def is_speculatable(op: Operation) -> bool:
    """Whether the op may also run where the program would not have run it."""
    if not is_pure(op):
        return False
    if meaning := meaning_of(op):
        return not OPS[meaning.name].traps or (
            constant_of(sources_of(op)[1]) not in (None, 0)
            and (isinstance(constant_of(sources_of(op)[1]), int))
        )
    return not isinstance(op, ArrayOp) or op.name in ("neura.constant", "neura.gep")
