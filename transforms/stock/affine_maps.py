"""Reads affine maps as linear forms over index values, and builds them back."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from xdsl.dialects import affine
from xdsl.dialects.builtin import AffineMapAttr, DenseArrayBase, i32
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.ir.affine import AffineBinaryOpExpr, AffineBinaryOpKind, AffineExpr, AffineMap

from ...analysis.evolution import Evolution
from ...analysis.linear import Atom, Linear, Product, Quotient, Wrapped, values_in
from ...analysis.loop_bounds import loop_bounds_in
from ...analysis.ranges import Ranges
from ..editing import INDEX, constant_before, insert_before


def may_wrap(form: Linear) -> bool:
    """Whether a form rests on the wrapping of a sum, which the text of a map cannot express."""
    return any(
        isinstance(atom, Wrapped)
        or (isinstance(atom, Product) and atom.kind == AffineBinaryOpKind.CeilDiv)
        for atom in form.atoms()
    )


class IndexForms(Evolution):
    """Forms whose atoms are all index values, so that a map can take them."""

    def _derive(self, value: SSAValue) -> Linear | None:
        is_plain = isinstance(value, OpResult) and value.op.dialect_name() in ("affine", "arith")
        if is_plain and isinstance(value, OpResult) and set(value.op.operand_types) <= {INDEX}:
            return super()._derive(value)
        return None

    @cached_property
    def _ranges(self) -> Ranges:
        return Ranges()

    def cannot_wrap(self, form: Linear, bits: int = 64) -> bool:
        return self._ranges.held(form).fits(bits)

    def applied(self, map: AffineMap, operands: Sequence[SSAValue]) -> list[Linear]:
        composed = super().applied(map, operands)
        if not any(may_wrap(form) for form in composed):
            return composed
        # MLIR reads `(k * 4) floordiv 4` as `k`, so a product that may wrap stays outside the map.
        plain = [Linear.of(v) if self.form(v).terms else self.form(v) for v in operands]
        return self.mapped(map, plain)

    def subscripts(self, op: affine.LoadOp | affine.StoreOp) -> list[Linear]:
        return self.applied(op.map.data, op.indices)

    def bounds(self, loop: affine.ForOp) -> tuple[list[Linear], list[Linear]]:
        """The lower and the upper bounds, as exact forms."""
        return loop_bounds_in(self, loop)[:2]


def map_of(forms: Sequence[Linear]) -> tuple[AffineMapAttr, list[SSAValue]]:
    """A map that gives `forms`, and its operands. Loop indices are dims and all else symbols."""
    values = list(dict.fromkeys(value for form in forms for value in values_in(form)))
    dims = [value for value in values if _varies(value)]
    symbols = [value for value in values if value not in dims]

    def of_atom(atom: Atom) -> AffineExpr:
        if isinstance(atom, Quotient):
            return of_form(atom.dividend) // atom.divisor
        if isinstance(atom, Wrapped):
            return of_form(atom.form)
        if isinstance(atom, Product):
            return AffineBinaryOpExpr(atom.kind, *map(of_form, atom.sides))
        assert isinstance(atom, SSAValue)
        return (
            AffineExpr.dimension(dims.index(atom))
            if atom in dims
            else AffineExpr.symbol(symbols.index(atom))
        )

    def of_form(form: Linear) -> AffineExpr:
        form = form.modulo_64_bits()
        terms = [of_atom(a) if n == 1 else of_atom(a) * n for a, n in form.terms.items()]
        terms += [AffineExpr.constant(form.constant)] if form.constant or not terms else []
        return sum(terms[1:], terms[0])

    results = tuple(map(of_form, forms))
    return AffineMapAttr(AffineMap(len(dims), len(symbols), results)), dims + symbols


def _varies(value: SSAValue) -> bool:
    owner = value.owner.parent_op()
    return owner is not None and owner.dialect_name() in ("affine", "scf")


def value_of(form: Linear, anchor: Operation) -> SSAValue:
    """The form as an index value, computed ahead of `anchor`."""
    if not (form := form.modulo_64_bits()).terms:
        return constant_before(anchor, form.constant)
    map, operands = map_of([form])
    if form == Linear.of(operands[0]):
        return operands[0]
    return insert_before(anchor, affine.ApplyOp(operands, map))


def set_subscripts(op: affine.LoadOp | affine.StoreOp, forms: Sequence[Linear]) -> None:
    leading = op.operands[: len(op.operands) - len(op.indices)]
    op.map, indices = map_of(forms)
    op.operands = [*leading, *indices]


def set_bounds(loop: affine.ForOp, lowers: Sequence[Linear], uppers: Sequence[Linear]) -> None:
    (loop.lowerBoundMap, low), (loop.upperBoundMap, high) = map_of(lowers), map_of(uppers)
    inits = list(loop.inits)
    loop.operands = [*low, *high, *inits]
    sizes = [len(low), len(high), len(inits)]
    loop.properties["operandSegmentSizes"] = DenseArrayBase.from_list(i32, sizes)
