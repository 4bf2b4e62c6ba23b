"""Writes addresses as affine subscripts of views, and trip counts as affine bounds."""

from __future__ import annotations

from xdsl.dialects import affine, arith
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, bf16, f16, f32, f64, i8, i16, i32, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ....analysis.evolution import Evolution
from ....analysis.linear import Linear
from ....dialects import llvm
from ....dialects.llvm.tbaa import TBAA
from ....dialects.location import locate
from ....dialects.neura import ViewOp
from ....dialects.semantics import Meaning, constant_of, meaning_of
from ...editing import INDEX
from ...stock.affine_maps import map_of, set_bounds
from ..emitter import Emitter
from .clamps import Prover

_ELEMENTS = (i8, i16, i32, i64, f16, bf16, f32, f64)


class _ValueForms(Evolution):
    """Forms over SSA values alone: an uncounted loop has no index to write a subscript with."""

    def _induction(self, value: SSAValue) -> Linear | None:
        return None


class Subscripts:
    def __init__(self) -> None:
        self.forms, self._prover = _ValueForms(), Prover()
        self.raised: list[tuple[Operation, Operation]] = []
        self._made: dict[tuple[SSAValue, Attribute], SSAValue] = {}

    def raise_access(self, op: llvm.AccessOp) -> None:
        """Leaves the access as it is if it may fall between two elements of a view."""
        element, address = op.value.type, self.forms.form(op.pointer)
        roots = [a for a in address.terms if isinstance(a, SSAValue) and a.type == llvm.PTR]
        if element not in _ELEMENTS or len(roots) != 1 or "volatile" in llvm.flags_of(op):
            return
        distance, size = address - Linear.of(roots[0]), llvm.size_of(element)
        if any(number % size for number in (distance.constant, *distance.terms.values())):
            return
        if (subscript := self._over_indices(distance // size, op)) is None:
            return
        view = self._once(roots[0], MemRefType(element, [DYNAMIC_INDEX]), op)
        map, operands = map_of([subscript])
        if op.results:
            self.raised.append((op, affine.LoadOp(view, operands, map)))
        else:
            self.raised.append((op, affine.StoreOp(op.value, view, operands, map)))

    def raise_bound(self, loop: affine.ForOp) -> None:
        lowers = self.forms.applied(loop.lowerBoundMap.data, loop.lowerBoundOperands)
        uppers = self.forms.applied(loop.upperBoundMap.data, loop.upperBoundOperands)
        if lowers == [Linear()] and len(uppers) == 1:
            upper = self._over_indices(self._through_sums(uppers[0], loop), loop)
            if upper is not None:
                set_bounds(loop, lowers, [upper])

    def _through_sums(self, bound: Linear, loop: Operation) -> Linear:
        """LLVM takes `n - 1` out of the guard of its loop, and there drops its `nsw`."""
        for atom, factor in bound.terms.items():
            if isinstance(atom, SSAValue) and (terms := self._prover.as_sum(atom, loop)):
                bound += (self.forms.form(terms[0]) + terms[1] - Linear.of(atom)) * factor
        return bound

    def _over_indices(self, form: Linear, user: Operation) -> Linear | None:
        total = Linear(form.constant)
        for atom, factor in form.terms.items():
            if not isinstance(atom, SSAValue) or llvm.bits_of(atom.type) == 1:
                return None
            total += (
                Linear.of(atom if atom.type == INDEX else self._once(atom, INDEX, user)) * factor
            )
        return total

    def _once(self, value: SSAValue, type: Attribute, user: Operation) -> SSAValue:
        """The value as a view or an index, made right where it is defined."""
        if (value, type) not in self._made:
            op = arith.IndexCastOp(value, INDEX) if type == INDEX else ViewOp(value, type)
            owner = value.owner
            place = (
                InsertPoint.at_start(owner)
                if isinstance(owner, Block)
                else InsertPoint.after(owner)
            )
            Rewriter.insert_op(locate(op, user), place)
            self._made[value, type] = op.results[0]
        return self._made[value, type]


def _scale_last(product: Operation) -> None:
    """LLVM multiplies a row's number by its length in bytes, which hides that they are elements.

    (%n << 2) * %i    ->    (%n * %i) << 2
    """
    for scaled, other in (product.operands, product.operands[::-1]):
        shift = scaled.owner
        if not isinstance(shift, Operation) or meaning_of(shift) != Meaning("shl"):
            continue
        if (bits := constant_of(shift.operands[1])) in (1, 2, 3):
            emit = Emitter(product)
            emit.replace((emit(shift.operands[0]) * emit(other)).op("shli", bits))
            return


def raise_subscripts(function: Operation) -> None:
    steps = (op for op in function.walk() if isinstance(op, llvm.GEPOp))
    for op in dict.fromkeys(index.owner for step in steps for index in step.operands[1:]):
        if (
            isinstance(op, Operation)
            and op.result_types == (i64,)
            and meaning_of(op) == Meaning("mul")
        ):
            _scale_last(op)
    subscripts = Subscripts()
    for op in list(function.walk()):
        if isinstance(op, llvm.AccessOp):
            subscripts.raise_access(op)
        elif isinstance(op, affine.ForOp):
            subscripts.raise_bound(op)
    for old, new in subscripts.raised:  # only now, since the forms name the old loads' results
        new.attributes |= {TBAA: old.properties[TBAA]} if TBAA in old.properties else {}
        Rewriter.replace_op(old, locate(new, old))
