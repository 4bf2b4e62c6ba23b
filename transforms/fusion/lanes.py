"""Keeps track of a vector's parts while its ops are split, and converts between the two."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from xdsl.dialects.builtin import IntegerAttr, VectorType, i32
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.location import locate
from ...dialects.neura import Source, UndefOp, op_class, value_type
from ...dialects.semantics import constant_of, literal_attribute, zero_attribute


def lane_count(type: Attribute | None) -> int:
    """0 for anything but a vector."""
    held = None if type is None else value_type(type)
    return held.lanes if held else 0


def part_type(type: Attribute, width: int) -> Attribute:
    """The type of `width` lanes of a vector. One lane is a scalar."""
    element = cast(VectorType[Attribute], type).element_type
    return element if width == 1 else VectorType(element, [width])


class Emitter:
    """Adds ops at one place, with the location of `origin`."""

    def __init__(self, point: InsertPoint, origin: Operation) -> None:
        self.point, self.origin = point, origin

    def __call__(
        self, name: str, sources: Sequence[Source], type: Attribute, kind: str = ""
    ) -> SSAValue:
        return self.add(op_class(name).build(sources, [type], kind=kind))

    def add(self, op: Operation) -> SSAValue:
        Rewriter.insert_op(locate(op, self.origin), self.point)
        return op.results[0]

    def value(self, source: Source, type: Attribute) -> SSAValue:
        return source if isinstance(source, SSAValue) else self("constant", [source], type)


def _after(value: SSAValue, origin: Operation) -> Emitter:
    owner = value.owner
    point = InsertPoint.at_start(owner) if isinstance(owner, Block) else InsertPoint.after(owner)
    return Emitter(point, origin)


class Lanes:
    """Gives any vector as parts of any width. Unused conversions are left as dead ops."""

    def __init__(self) -> None:
        self._parts: dict[tuple[SSAValue, int], list[SSAValue]] = {}

    def parts(self, source: Source, type: Attribute, width: int, user: Operation) -> list[SSAValue]:
        """The parts of a vector, made just after it unless it is folded into `user`."""
        if not isinstance(source, SSAValue):
            source = Emitter(InsertPoint.before(user), user).value(source, type)
        if (source, width) not in self._parts:
            self._parts[source, width] = self._cut(source, width, _after(source, user))
        return self._parts[source, width]

    def _cut(self, vector: SSAValue, width: int, emit: Emitter) -> list[SSAValue]:
        type, firsts = part_type(vector.type, width), range(0, lane_count(vector.type), width)
        if isinstance(vector.owner, UndefOp):
            return [emit.value(zero_attribute(type), type) for _ in firsts]
        if (literal := constant_of(vector)) is not None:
            payloads = (literal[k] if width == 1 else literal[k : k + width] for k in firsts)
            return [emit("constant", [literal_attribute(p, type)], type) for p in payloads]
        name = "vector.extract" if width == 1 else "vector.slice"
        return [emit(name, [vector, IntegerAttr(k, i32)], type) for k in firsts]

    def join(self, parts: Sequence[SSAValue], type: Attribute, emit: Emitter) -> SSAValue:
        """The vector of these parts, which later requests for its parts will get back."""
        whole = _concatenate(parts, type, emit)
        self._parts[whole, lane_count(type) // len(parts)] = list(parts)
        return whole


def _concatenate(parts: Sequence[SSAValue], type: Attribute, emit: Emitter) -> SSAValue:
    if lane_count(type) == 1:
        return emit("vector.insert", [zero_attribute(type), parts[0], IntegerAttr(0, i32)], type)
    if len(parts) == 1:
        return parts[0]
    halves = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    joined = [half[0] if len(half) == 1 else _concatenate(half, type, emit) for half in halves]
    width = sum(lane_count(half.type) or 1 for half in joined)
    return emit("vector.concat", joined, part_type(type, width))
