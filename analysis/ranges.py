"""The intervals that integers lie in, and the sharper linear forms that those allow."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import ceil, inf, isfinite
from typing import Any, NamedTuple

from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from ..dialects.neura import CounterOp, LoopControlOp, Source, value_type
from ..dialects.semantics import constant_of, meaning_of, sources_of
from .cfg import NaturalLoop
from .evolution import Evolution
from .integers import LARGEST_SAFE_STEP, MOST_TRIPS
from .linear import (
    Atom,
    Linear,
    Monomial,
    Product,
    Quotient,
    Size,
    Wrapped,
    factors_of,
)
from .loop_bounds import LoopBounds, loop_bounds_in
from .loops import is_for
from .predicates import Round

_MOST_DEPTH = 12
_MOST_FACTORS = 4


class Interval(NamedTuple):
    """The integers from `low` to `high`, both included. Either may be infinite."""

    low: float
    high: float

    def fits(self, bits: int) -> bool:
        """Whether a signed integer of this width can hold each of them."""
        return signed_range(bits).holds(self)

    def holds(self, other: Interval) -> bool:
        return self.low <= other.low and other.high <= self.high

    def within(self, other: Interval) -> Interval:
        return Interval(max(self.low, other.low), min(self.high, other.high))


ANY = Interval(-inf, inf)
_NEAR_64_BITS = Interval(-(2**63) - 2**60, 2**63 + 2**60)


def signed_range(bits: int) -> Interval:
    return Interval(-(1 << bits - 1), (1 << bits - 1) - 1)


def _of_type(atom: Atom) -> Interval:
    if isinstance(atom, SSAValue) and (type := value_type(atom.type)):
        return signed_range(type.bits)
    return signed_range(64) if isinstance(atom, Wrapped | Product) else ANY


def counted_by(atom: Atom) -> Operation | None:
    """The for loop, counter or loop control whose index an atom is."""
    if isinstance(atom, OpResult):
        counts = isinstance(atom.op, CounterOp | LoopControlOp) and atom.index == 0
        return atom.op if counts else None
    loop = atom.block.parent_op() if isinstance(atom, BlockArgument) and not atom.index else None
    return loop if loop and is_for(loop) else None


def _is_data(atom: Atom) -> bool:
    return isinstance(atom, OpResult) and counted_by(atom) is None


class Ranges:
    """The values that linear forms take while their loops run. Make a new one after a rewrite."""

    def __init__(self, given: Mapping[Atom, Interval] | None = None) -> None:
        """`given` holds some indices to a part of their loops."""
        self.evolution: Evolution = _SharpForms(self)
        self._atoms = dict(given or {})
        self._limits: dict[Atom, Interval] = {}
        self._depth = 0

    def of(self, form: Linear) -> Interval:
        return self._sum(form, [self.of_atom(atom) for atom in form.terms])

    @staticmethod
    def _sum(form: Linear, atoms: Sequence[Interval]) -> Interval:
        terms = zip(form.terms.values(), atoms, strict=True)
        ends = [sorted(factor * end for end in interval) for factor, interval in terms]
        return Interval(*(form.constant + sum(pair[k] for pair in ends) for k in (0, 1)))

    def held(self, form: Linear) -> Interval:
        """As `of`, but also bounded by each atom's type, and by how far a run can count."""
        return self._sum(form, [self._held(atom) for atom in form.terms])

    def _held(self, atom: Atom) -> Interval:
        if atom not in self._limits:
            self._limits[atom] = _of_type(atom)  # stands while its own bounds are read
            found = self.of_atom(atom).within(self._limit(atom))
            self._limits[atom] = found.within(self._limits[atom])
        return self._limits[atom]

    def _limit(self, atom: Atom) -> Interval:
        if isinstance(atom, Quotient):
            return _divided(self.held(atom.dividend), atom.divisor)
        if isinstance(atom, NaturalLoop | Round | Size):
            return Interval(0, MOST_TRIPS)
        if loop := counted_by(atom):
            return self._reach(loop)
        if isinstance(atom, SSAValue) and (form := self.evolution.form(atom)) != Linear.of(atom):
            return found if (found := self.held(form)).fits(64) else ANY
        return ANY

    def _reach(self, loop: Operation) -> Interval:
        """How far a loop's index can get in a run that ends."""
        lowers, uppers, step = loop_bounds_in(self.evolution, loop)
        starts, steps = [self.held(form) for form in lowers], self.held(step)
        low = max(start.low for start in starts)
        high = max(start.high for start in starts) + max(steps.high, 0) * MOST_TRIPS
        if loop.name != "scf.for" and steps.low < 1:
            return Interval(low + min(steps.low, 0) * MOST_TRIPS, high)
        return Interval(low, max(low, min(high, *(self.held(form).high - 1 for form in uppers))))

    def is_exact(self, form: Linear) -> bool:
        """Whether a form is its value for certain: 64-bit arithmetic may have wrapped."""
        return self.held(form).fits(64)

    def bounds(self, loop: Operation) -> LoopBounds:
        """The bounds of a for loop or a counter, for what they say of the trips that it runs."""
        bounds = loop_bounds_in(self.evolution, loop)
        if len(bounds.uppers) > 1 or (upper := self._barely_wrapped(bounds.uppers[0])) is None:
            return bounds
        # `n - 1` and `n + 1` wrap only to the far ends of the range. Up to there a loop that starts
        # near 0 would never end, and down to there it has no trips.
        is_slow = 0 < (bounds.constant_step or 0) <= LARGEST_SAFE_STEP
        starts_near_zero = all(self.held(form).fits(61) for form in bounds.lowers)
        return bounds._replace(uppers=[upper]) if is_slow and starts_near_zero else bounds

    def bounds_for_addresses(self, loop: Operation) -> LoopBounds:
        """As `bounds`, but `k + 1` is a lower bound even if it may wrap.

        The index then lies above `k` modulo 2**64, and addresses are compared only modulo that.
        """
        bounds = self.bounds(loop)
        return bounds._replace(
            lowers=[self._barely_wrapped(form) or form for form in bounds.lowers]
        )

    def _barely_wrapped(self, form: Linear) -> Linear | None:
        """What a form wraps, if that can leave the range of 64 bits only by a little."""
        atom = next(iter(form.terms), None)
        if not isinstance(atom, Wrapped) or form != Linear.of(atom):
            return None
        return atom.form if _NEAR_64_BITS.holds(self.held(atom.form)) else None

    def constant_range(self, loop: Operation) -> range | None:
        """The indices of a counted loop, if its bounds are constants."""
        return self.bounds(loop).indices

    def mean_trips(self, loop: Operation) -> int | None:
        """The trips of a loop in the middle iteration of those around it, if constants fix them."""
        if loop.name not in ("affine.for", "scf.for", "neura.counter", "taskflow.counter"):
            return None
        bounds = self.bounds(loop)
        forms, step = bounds.extents, bounds.constant_step
        # The range of a loaded value is all that its type can hold, and says nothing of its mean.
        extents = [self.of(form) for form in forms if not any(map(_is_data, form.atoms()))]
        middles = [(low + high) / 2 for low, high in extents if isfinite(low) and isfinite(high)]
        if not middles or step is None:
            return None
        return max(0, min(MOST_TRIPS, ceil(min(middles) / step)))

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
        if isinstance(atom, NaturalLoop | Round | Size):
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

    def cannot_wrap(self, form: Linear, bits: int = 64) -> bool:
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
