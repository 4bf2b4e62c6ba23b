"""Replaces the tensors that depend on nothing but constants with constants."""

from __future__ import annotations

from contextlib import suppress
from math import prod
from typing import Any

import numpy as np
from xdsl.dialects import arith, tensor
from xdsl.dialects.builtin import BytesAttr, DenseIntOrFPElementsAttr
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...dialects.stock.adoption import adopt
from ...support.limits import MAX_GLOBAL_BYTES
from ...target.bulk_arithmetic import Irregular, Values, from_stored, require, to_stored
from ..editing import constant_before, erase, free_values, insert_before
from ..patterns import apply_patterns
from .known_tensors import RESHAPES, KnownTensors, distinct_count, held_type, static_shape
from .queries import is_tensor

_SMALL = 4096
"""The elements that a result may have however few its sources have, as a mask or a range does."""


def _bytes_of(op: Operation) -> int:
    value = op.value if isinstance(op, arith.ConstantOp) else None
    return len(value.data.data) if isinstance(value, DenseIntOrFPElementsAttr) else 0


class FoldTensors(RewritePattern):
    """It has to meet the ops in program order, and remembers what it has learnt of each."""

    def __init__(self, room: int) -> None:
        self.room = room
        """The bytes by which the constants may still grow."""
        self.known = KnownTensors()
        self._sources: dict[SSAValue, SSAValue | None] = {}
        """For each view that stays one, what it is a view of."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        with suppress(Irregular):
            if op.results and is_tensor(op.results[0]):
                adopt(op)
                self._fold_tensor(op)
            elif isinstance(op, tensor.ExtractOp) or op.dialect_name() in ("arith", "math"):
                require(bool(op.operands))
                self.known.run([op], values := dict[SSAValue, Values]())
                self._replace(op, [to_stored(values[op.results[0]], held_type(op.results[0]))])

    def _fold_tensor(self, op: Operation) -> None:
        if (view := self.known.view(op)) is not None:
            result, (source, array) = op.results[0], view
            self.known.arrays[result], self._sources[result] = array, source
            # Views cost nothing at run time, so one is not worth a second copy of its source.
            is_whole = source is not None and distinct_count(array) == array.size > 1
            if is_whole and (isinstance(op, RESHAPES) or self._is_last_use(source, op)):
                self._make_room(op)
                self._replace(op, [array])
            return
        sources = [self.known.arrays[v] for v in free_values([op]) if v in self.known.arrays]
        most = max(_SMALL, 2 * sum(map(distinct_count, sources)))
        require([prod(static_shape(result)) <= most for result in op.results])
        self._make_room(op)
        self._replace(op, self.known.computed(op))

    def _is_last_use(self, value: SSAValue | None, user: Operation) -> bool:
        """Whether a constant goes, with the views between, when `user` does."""
        while value is not None and all(user.is_ancestor(use.operation) for use in value.uses):
            if not isinstance(owner := value.owner, Operation) or _bytes_of(owner):
                return True
            value, user = self._sources.get(value), owner
        return False

    def _make_room(self, op: Operation) -> None:
        sizes = [prod(static_shape(result)) * held_type(result).size for result in op.results]
        owners = (value.owner for value in free_values([op]) if self._is_last_use(value, op))
        freed = sum(_bytes_of(owner) for owner in owners if isinstance(owner, Operation))
        require(max(sizes) <= MAX_GLOBAL_BYTES and sum(sizes) - freed <= max(self.room, 0))

    def _replace(self, op: Operation, arrays: list[Values]) -> None:
        for result, array in zip(op.results, arrays, strict=True):
            result.replace_all_uses_with(self._constant(op, result, array))
        pending = [op]
        while pending:  # so that only one version of each weight is in memory at a time
            if (dead := pending.pop()).parent is None or any(r.first_use for r in dead.results):
                continue
            owners = (value.owner for value in free_values([dead]) if value in self.known.arrays)
            pending += (owner for owner in owners if isinstance(owner, Operation))
            self.room += _bytes_of(dead)
            for result in dead.results:
                self.known.arrays.pop(result, None)
            erase(dead)

    def _constant(self, op: Operation, like: SSAValue, array: Values) -> SSAValue:
        type: Any = like.type
        if not is_tensor(like):
            return constant_before(op, from_stored(array, held_type(like)).item(), type)
        if held_type(like).bits == 1:  # xDSL stores a set bit as -1
            array = -(array != 0).astype(np.int8)
        data = array.tobytes()
        dense = DenseIntOrFPElementsAttr(type, BytesAttr(data))
        constant = insert_before(op, arith.ConstantOp(dense))
        self.known.arrays[constant] = np.frombuffer(data, array.dtype).reshape(array.shape)
        self.room -= len(data)
        return constant


def fold_tensors(root: Operation, most_bytes: int) -> None:
    """Constants grow only while all of them take no more than `most_bytes`."""
    with np.errstate(all="ignore"):
        apply_patterns(root, FoldTensors(most_bytes - sum(map(_bytes_of, root.walk()))))
