"""What each vector op becomes in narrower vectors or in scalars."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import IntegerType, i1
from xdsl.ir import Attribute, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.location import locate
from ...dialects.neura import AccessOp, ArrayOp, Source, source_type
from ...dialects.semantics import constant_of, literal_attribute, required_type
from .lanes import Emitter, Lanes, lane_count, part_type

_SCALAR_NAMES = {"vadd": "add", "vmul": "mul", "vfadd": "fadd", "vfmul": "fmul"}


class Split:
    """Replaces a vector op by one narrower op for every `width` lanes."""

    def __init__(self, op: ArrayOp, width: int, lanes: Lanes) -> None:
        self.op, self.width, self.lanes = op, width, lanes
        self.emit = Emitter(InsertPoint.before(op), op)

    def results(self) -> Sequence[SSAValue]:
        """Adds the narrower ops, and gives what stands for the op's result."""
        op, parts = self.op, _rule_for(self.op)(self)
        is_vector = op.results and lane_count(op.result.type)
        return [self.lanes.join(parts, op.result.type, self.emit)] if is_vector else parts

    @property
    def type(self) -> Attribute:
        """The type of each part of the result."""
        type = self.op.result.type
        return part_type(type, self.width) if lane_count(type) else type

    def parts(self, source: Source) -> list[SSAValue]:
        """A vector source's parts. A scalar is its own one part."""
        type = source_type(source, self.op)
        assert type is not None
        if not lane_count(type):
            return [self.emit.value(source, type)]
        return self.lanes.parts(source, type, self.width, self.op)

    def is_lane(self, index: Source, lane: int) -> SSAValue:
        (value,) = self.parts(index)
        return self.emit("icmp", [value, literal_attribute(lane, value.type)], i1, "eq")


def _lanewise(split: Split) -> list[SSAValue]:
    op, count = split.op, lane_count(split.op.result.type) // split.width
    name = _SCALAR_NAMES.get(op.definition.name, op.definition.name)
    columns = [parts * (count // len(parts)) for parts in map(split.parts, op.sources)]
    return [split.emit(name, row, split.type, op.kind) for row in zip(*columns, strict=True)]


def _access(split: Split) -> list[SSAValue]:
    op = split.op
    assert isinstance(op, AccessOp)
    held = required_type(op.value, op)
    layouts = [
        op.layout(op.strides, op.offset + lane * held.element.size) for lane in range(held.lanes)
    ]
    if not op.is_store:
        return [split.emit.add(op.build(op.sources, [split.type], at)) for at in layouts]
    for value, at in zip(split.parts(op.value), layouts, strict=True):
        store = op.build([value, *op.sources[1:]], (), at)
        Rewriter.insert_op(locate(store, op), split.emit.point)
    return []


def _reduce(split: Split) -> list[SSAValue]:
    terms = list(split.parts(split.op.sources[0]))
    name = "fadd" if required_type(split.op.result, split.op).kind == "float" else "add"
    while len(terms) > 1:  # as a queue, this adds in a balanced tree
        terms.append(split.emit(name, [terms.pop(0), terms.pop(0)], split.type))
    return terms


def _extract(split: Split) -> list[SSAValue]:
    vector, index = split.op.sources
    lanes = split.parts(vector)
    if (first := constant_of(index)) is not None:
        count = lane_count(split.op.result.type) or 1
        return [lanes[(first + k) % len(lanes)] for k in range(count)]
    chosen = lanes[0]
    for k, lane in enumerate(lanes[1:], 1):
        chosen = split.emit("sel", [split.is_lane(index, k), lane, chosen], split.type)
    return [chosen]


def _insert(split: Split) -> list[SSAValue]:
    vector, value, index = split.op.sources
    lanes, (new,) = split.parts(vector), split.parts(value)
    if (place := constant_of(index)) is not None:
        return [new if k == place else old for k, old in enumerate(lanes)]
    return [
        split.emit("sel", [split.is_lane(index, k), new, old], split.type)
        for k, old in enumerate(lanes)
    ]


def _concatenate(split: Split) -> list[SSAValue]:
    return [lane for source in split.op.sources for lane in split.parts(source)]


def _bitcast(split: Split) -> list[SSAValue]:
    """Builds each lane of the result from the bits of the source's lanes that it overlaps."""
    op, emit = split.op, split.emit
    source, result = required_type(op.sources[0], op), required_type(op.result, op)
    old, new = IntegerType(source.bits), IntegerType(result.bits)

    def recast(value: SSAValue, type: Attribute, kind: str) -> SSAValue:
        return value if value.type == type else emit("cast", [value], type, kind)

    def shifted(name: str, value: SSAValue, bits: int) -> SSAValue:
        if bits <= 0:
            return value
        return emit(name, [value, literal_attribute(bits, value.type)], value.type)

    lanes = [recast(lane, old, "bitcast") for lane in split.parts(op.sources[0])]
    results = []
    for low in range(0, result.bits * max(1, result.lanes), result.bits):
        bits: SSAValue | None = None
        for k in range(low // source.bits, -(-(low + result.bits) // source.bits)):
            piece = shifted("lshr", lanes[k], low - k * source.bits)
            piece = recast(piece, new, "trunc" if result.bits < source.bits else "extui")
            piece = shifted("shl", piece, k * source.bits - low)
            bits = piece if bits is None else emit("or", [bits, piece], new)
        assert bits is not None
        results.append(recast(bits, split.type, "bitcast"))
    return results


_Rule = Callable[[Split], Sequence[SSAValue]]
_RULES: dict[str, _Rule] = {
    "vector.reduce.add": _reduce,
    "vector.extract": _extract,
    "vector.slice": _extract,
    "vector.insert": _insert,
    "vector.concat": _concatenate,
}


def _rule_for(op: ArrayOp) -> _Rule:
    if isinstance(op, AccessOp):
        return _access
    return _bitcast if op.kind == "bitcast" else _RULES.get(op.definition.name, _lanewise)


def can_split(op: ArrayOp) -> bool:
    return isinstance(op, AccessOp) or op.definition.arithmetic is not None
