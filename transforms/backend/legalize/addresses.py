"""Splits an address that one instruction cannot compute: `base + sum(index * stride) + offset`."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Attribute, SSAValue

from ....dialects import neura
from ....dialects.neura import AddressingOp, ArrayOp, GepOp, Source
from ....dialects.semantics import literal_attribute, required_type
from ....target.arithmetic import wrap
from ....target.instructions.limits import fits, signed_bits
from ...editing import insert_before
from .constants import Constants

_Term = tuple[Source, int]
"""An index and its stride."""


class Addresses:
    """Accesses with a part in common share the ops that compute it."""

    def __init__(self, constants: Constants) -> None:
        self.constants, self.array, self.limits = constants, constants.array, constants.limits
        self._made: dict[object, SSAValue] = {}

    def fit(self, op: AddressingOp) -> None:
        limits, offset = self.limits, op.offset
        stored, base = op.sources[: op.base_position], op.base
        before = list(zip(op.indices, op.strides, strict=True))
        terms = [self._scaled(term, op) for term in before]
        if not fits(signed_bits(offset), limits.offset_bits):
            bits = self.array.word_bits
            terms.append((literal_attribute(wrap(offset, bits), IntegerType(bits)), 1))
            offset = 0
        base, terms = self._shortened(base, terms, len(stored), op)
        if terms != before:
            op.attributes.pop("offset", None)
            op.attributes |= op.layout([stride for _, stride in terms], offset)
            op.sources = [*stored, base, *(index for index, _ in terms)]

    def _scaled(self, term: _Term, user: ArrayOp) -> _Term:
        """A stride that is too wide becomes a multiplication."""
        index, stride = term
        if fits(signed_bits(stride), self.limits.stride_bits):
            return term
        value, own = self.constants.value(index, user), required_type(index, user).bits
        if own < (bits := max(own, self.array.word_bits)):
            value = self._emit("sext", [value], neura.predicated(IntegerType(bits)), user)
        name, factor = "mul", wrap(stride, bits)
        if factor > 0 and factor.bit_count() == 1 and self.array.supports("shl"):
            name, factor = "shl", factor.bit_length() - 1
        return self._emit(name, [value, literal_attribute(factor, value.type)], value.type, user), 1

    def _shortened(
        self, base: Source, terms: list[_Term], others: int, user: ArrayOp
    ) -> tuple[Source, list[_Term]]:
        """Moves terms into a gep until the rest fit beside `others` further sources."""
        limits, room = self.limits, len(terms)
        while not (fits(room, limits.indices) and fits(others + 1 + room, limits.operands)):
            room -= 1
        if room == len(terms):
            return base, terms
        # Constants stay, since they are what neighbouring accesses differ in.
        terms = sorted(terms, key=lambda term: not isinstance(term[0], SSAValue))
        count = len(terms) - room
        base, moved = self._shortened(base, terms[:count], 0, user)
        if not any(isinstance(index, SSAValue) for index, _ in moved):
            base = self.constants.value(base, user)
        sources, strides = [base, *(index for index, _ in moved)], [stride for _, stride in moved]
        pointer = self.constants.type_of(base, user)
        return self._emit("gep", sources, pointer, user, strides), terms[count:]

    def _emit(
        self,
        name: str,
        sources: Sequence[Source],
        type: Attribute,
        user: ArrayOp,
        strides: Sequence[int] = (),
    ) -> SSAValue:
        if (key := (name, tuple(sources), tuple(strides))) not in self._made:
            op = neura.op_class(name).build(
                sources, [type], GepOp.layout(strides) if strides else {}
            )
            self._made[key] = insert_before(user, op)
            self.constants.fit(op)
        return self._made[key]
