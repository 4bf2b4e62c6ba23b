"""The intervals that integers lie in, and the sharper linear forms that those allow."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import ceil, inf, isfinite
from typing import Any, NamedTuple

from xdsl.dialects.builtin import IndexType, SymbolRefAttr
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from neura.analysis.cfg import NaturalLoop
from neura.analysis.evolution import Evolution
from neura.analysis.linear import Atom, Linear, Monomial, Quotient, Size, factors_of
from neura.dialects.neura import CounterOp, LoopControlOp, Source, payload_type, value_type
from neura.dialects.semantics import constant_of, meaning_of, sources_of

_MOST_DEPTH = 12
_MOST_FACTORS = 4
_LARGEST_INDEX = 1 << 40
"""No loop counts this far, and no memref is this long."""


class Interval(NamedTuple):
    """The integers from `low` to `high`, both included. Either may be infinite."""

    low: float
    high: float

    def fits(self, bits: int) -> bool:
        """Whether a signed integer of this width can hold each of them."""
        return -(1 << bits - 1) <= self.low and self.high < 1 << bits - 1


ANY = Interval(-inf, inf)


def length_of(indices: range) -> int:
    """`len`, which a range of more than 2**63 does not have."""
    return max(0, -((indices.start - indices.stop) // indices.step))


def counted_by(atom: Atom) -> Operation | None:
    """The for loop, counter or loop control whose index an atom is."""
    if isinstance(atom, OpResult):
        counts = isinstance(atom.op, CounterOp | LoopControlOp) and atom.index == 0
        return atom.op if counts else None
    loop = atom.block.parent_op() if isinstance(atom, BlockArgument) and not atom.index else None
    return loop if loop and loop.name in ("affine.for", "scf.for") else None


def _bound_sources(loop: Any) -> Sequence[Source | int]:
    if loop.name == "taskflow.counter":
        return tuple(loop.bounds)
    return tuple(loop.operands[:3] if loop.name == "scf.for" else loop.sources[-3:])


def _is_data(atom: Atom) -> bool:
    return isinstance(atom, OpResult) and counted_by(atom) is None


class Ranges:
    """The values that linear forms take while their loops run. Make a new one after a rewrite."""

    def __init__(self, given: Mapping[Atom, Interval] | None = None) -> None:
        """`given` holds some indices to a part of their loops."""
        self.evolution: Evolution = _SharpForms(self)
        self._atoms = dict(given or {})
        self._depth = 0

    def of(self, form: Linear) -> Interval:
        return self._sum(form, [self.of_atom(atom) for atom in form.terms])

    @staticmethod
    def _sum(form: Linear, atoms: Sequence[Interval]) -> Interval:
        terms = zip(form.terms.values(), atoms, strict=True)
        ends = [sorted(factor * end for end in interval) for factor, interval in terms]
        return Interval(*(form.constant + sum(pair[k] for pair in ends) for k in (0, 1)))

    def held(self, form: Linear) -> Interval:
        """As `of`, but also bounded by what each atom's type can hold."""
        return self._sum(form, [self._held(atom) for atom in form.terms])

    def _held(self, atom: Atom) -> Interval:
        if isinstance(atom, Quotient):
            return _divided(self.held(atom.dividend), atom.divisor)
        own, most = self.of_atom(atom), inf
        if isinstance(atom, NaturalLoop | Size) or counted_by(atom):
            most = _LARGEST_INDEX
        if isinstance(atom, SSAValue) and (type := value_type(atom.type)):
            is_index = isinstance(payload_type(atom.type), IndexType) and not _is_data(atom)
            most = min(most, _LARGEST_INDEX if is_index else 1 << type.bits - 1)
        return Interval(max(own.low, -most), min(own.high, most - 1))

    def is_exact(self, form: Linear) -> bool:
        """Whether a form is its value for certain: 64-bit arithmetic on data may have wrapped."""
        return self.held(form).fits(64)

    def bounds(self, loop: Any) -> tuple[list[Linear], list[Linear], Linear]:
        """The lower bounds, the upper bounds and the step of a for loop or a counter."""
        if loop.name != "affine.for":
            lower, upper, step = (
                Linear(source) if isinstance(source, int) else self.evolution.form(source, loop)
                for source in _bound_sources(loop)
            )
            return [lower], [upper], step
        lowers = self.evolution.applied(loop.lowerBoundMap.data, loop.lowerBoundOperands)
        uppers = self.evolution.applied(loop.upperBoundMap.data, loop.upperBoundOperands)
        return lowers, uppers, Linear(loop.step.value.data)

    def constant_range(self, loop: Operation) -> range | None:
        """The indices of a counted loop, if its bounds are constants."""
        lowers, uppers, step = self.bounds(loop)
        if any(form.terms for form in (*lowers, *uppers, step)) or step.constant < 1:
            return None
        lower, upper = max(f.constant for f in lowers), min(f.constant for f in uppers)
        return range(lower, upper, step.constant)

    def mean_trips(self, loop: Operation) -> int | None:
        """The trips of a loop in the middle iteration of those around it, if constants fix them."""
        if loop.name not in ("affine.for", "scf.for", "neura.counter", "taskflow.counter"):
            return None
        lowers, uppers, step = self.bounds(loop)
        forms = (upper - lower for lower in lowers for upper in uppers)
        # The range of a loaded value is all that its type can hold, and says nothing of its mean.
        extents = [self.of(form) for form in forms if not any(map(_is_data, form.atoms()))]
        middles = [(low + high) / 2 for low, high in extents if isfinite(low) and isfinite(high)]
        if not middles or step.terms or step.constant < 1:
            return None
        return max(0, ceil(min(middles) / step.constant))

    def of_atom(self, atom: Atom) -> Interval:
        if atom not in self._atoms:
            self._atoms[atom] = ANY
            if self._depth < _MOST_DEPTH:
                self._depth += 1
                self._atoms[atom] = self._derive(atom)
                self._depth -= 1
        return self._atoms[atom]

    def _derive(self, atom: Atom) -> Interval:
        if isinstance(atom, Quotient):
            return _divided(self.of(atom.dividend), atom.divisor)
        if isinstance(atom, NaturalLoop | Size):
            return Interval(0, inf)
        if loop := counted_by(atom):
            return self._of_index(loop)
        return self._of_result(atom) if isinstance(atom, OpResult) else ANY

    def _of_index(self, loop: Operation) -> Interval:
        if indices := self.constant_range(loop):
            return Interval(indices[0], indices[-1])
        lowers, uppers, step = self.bounds(loop)
        if loop.name != "scf.for" and self.of(step).low < 1:
            return ANY
        low = max(self.of(form).low for form in lowers)
        return Interval(low, max(low, min(self.of(form).high for form in uppers) - 1))

    def _of_source(self, source: Source, user: Operation) -> Interval:
        form = self.evolution.form(source, user)
        return self.of(form) if self.is_exact(form) else ANY

    def _of_result(self, value: OpResult) -> Interval:
        op, type = value.op, value_type(value.type)
        if not (type and type.kind == "int" and not type.lanes and (meaning := meaning_of(op))):
            return ANY
        name, sources = meaning.kind or meaning.name, sources_of(op)
        if type.bits > 1 and name in ("smin", "smax", "sel"):
            a, b = (self._of_source(source, op) for source in sources[-2:])
            low, high = {"smin": (min, min), "smax": (max, max), "sel": (min, max)}[name]
            return Interval(low(a.low, b.low), high(a.high, b.high))
        if name in ("zext", "extui") and isinstance(sources[0], SSAValue):
            narrow = value_type(sources[0].type)
            return (
                Interval(0, (1 << narrow.bits) - 1) if narrow and narrow.bits < type.bits else ANY
            )
        number = constant_of(sources[-1])
        if type.bits == 1 or not isinstance(number, int) or number < 1:
            return ANY
        if name == "rem":
            return Interval(
                0 if self._of_source(sources[0], op).low >= 0 else 1 - number, number - 1
            )
        if name == "lshr" and number < type.bits:
            return Interval(0, (1 << type.bits - number) - 1)
        highest = {"and": number, "umin": number, "urem": number - 1}.get(name)
        return ANY if highest is None else Interval(0, highest)


class TaskRanges(Ranges):
    """Also sees through counters, and the inputs that tell the parts of a divided task apart.

    Such parts share their kernels, so what this finds must not shape the code of one.
    """

    def _derive(self, atom: Atom) -> Interval:
        if isinstance(atom, OpResult) and atom.op.name == "taskflow.counter":
            return self._of_index(atom.op)
        if isinstance(atom, BlockArgument) and atom.block.prev_block is None:
            owner: Any = atom.block.parent_op()
            is_index = owner.name == "taskflow.hyperblock" and atom in owner.index_arguments
            if is_index or owner.name == "taskflow.task":
                return self.of(self.evolution.form(owner.operands[atom.index]))
        return super()._derive(atom)


def _divided(ends: Interval, divisor: int) -> Interval:
    return Interval(*(end if abs(end) == inf else end // divisor for end in ends))


class _SharpForms(Evolution):
    """Forms for comparing addresses. They hold atoms that no affine map could take."""

    def __init__(self, ranges: Ranges) -> None:
        super().__init__(outward=True)
        self.ranges = ranges
        self._rank: dict[Atom, int] = {}

    def _derive(self, value: SSAValue) -> Linear | None:
        op = value.owner
        if isinstance(op, Operation) and op.name in ("llvm.mlir.addressof", "memref.get_global"):
            return Linear.of(
                next(a for a in op.properties.values() if isinstance(a, SymbolRefAttr))
            )
        if isinstance(op, Operation) and op.name == "memref.dim":
            number = constant_of(op.operands[1])
            return self.size(op.operands[0], number) if isinstance(number, int) else None
        return super()._derive(value)

    def _cannot_wrap(self, form: Linear, bits: int) -> bool:
        return self.ranges.held(form).fits(bits)

    def _is_natural(self, form: Linear) -> bool:
        return self.ranges.is_exact(form) and self.ranges.of(form).low >= 0

    def _product(self, left: Linear, right: Linear) -> Linear | None:
        total = left * right.constant + (right - right.constant) * left.constant
        for a, times in left.terms.items():
            for b, other in right.terms.items():
                factors = [*factors_of(a), *factors_of(b)]
                if len(factors) > _MOST_FACTORS or abs(times * other) >> 32:
                    return None
                factors.sort(key=lambda atom: self._rank.setdefault(atom, len(self._rank)))
                total += Linear.of(Monomial(tuple(factors))) * (times * other)
        return total

    def _division(self, name: str, form: Linear, number: int) -> Linear | None:
        # For data, an interval says as much as a quotient would, and costs less.
        if any(map(_is_data, form.atoms())) or not self.ranges.is_exact(form):
            return None
        if name == "and" and number < 0 and (-number).bit_count() == 1:
            return form // -number * -number
        if name == "and" and number > 0 and (number + 1).bit_count() == 1:
            return form - form // (number + 1) * (number + 1)
        if number < 1 or not (name == "ashr" or self._is_natural(form)):
            return None
        if name in ("ashr", "lshr"):
            return form // (1 << number) if number < 32 else None
        if name in ("div", "udiv"):
            return form // number
        return form - form // number * number if name in ("rem", "urem") else None
