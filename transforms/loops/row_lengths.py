"""--version-row-lengths"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product
from math import gcd

from xdsl.context import Context
from xdsl.dialects import affine, arith, scf
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Block, Operation, SSAValue

from ...analysis.access import Access, accesses_in
from ...analysis.dependence import Dependences, Gap, inside
from ...analysis.dependence_problem import DependenceProblem, satisfiable
from ...analysis.linear import Atom, Linear
from ...dialects.nesting import enclosing
from ..editing import constant_before, insert_before, is_defined_in
from ..stock.affine_maps import IndexForms, value_of
from .index_sets import sharpened, unwrapped
from .nest_pass import FORM, NestPass, expect_rarely
from .nests import affine_loops, has_bounds_fixed_in, index_of, innermost_loops
from .unswitch import branch_around

_SHORTEST_ROW = 8
"""A smaller stride is more likely that of a record or a window than that of a row."""
_LEAST_TRIPS = 8
"""With this many trips in a row, what one row leaves for the next has time to arrive."""
_MARGIN = 4
"""How far ahead of a row's start a stencil is taken to reach."""


class _Assuming(Dependences):
    """The dependences that would remain under a test of these facts."""

    def __init__(self, facts: Sequence[Linear]) -> None:
        super().__init__()
        self.assumed = list(filter(None, (sharpened(fact, self.domains) for fact in facts)))

    def problem(
        self, first: Access, second: Access, varies: Callable[[Atom], bool]
    ) -> DependenceProblem:
        problem = super().problem(first, second, varies)
        problem.facts += self.assumed
        return problem


def _column(subscript: Linear, row: int) -> Linear:
    """A flat subscript modulo the row length, with small numbers."""
    terms = {atom: (n + row // 2) % row - row // 2 for atom, n in subscript.terms.items()}
    constant = (subscript.constant + _MARGIN) % row - _MARGIN
    return Linear(constant, {atom: n for atom, n in terms.items() if n})


def _greatest(form: Linear, loops: Sequence[affine.ForOp], forms: IndexForms) -> Linear:
    """An upper bound that is free of the indices of these loops, the inner of which come first."""
    for loop in loops:
        if speed := form.terms.get(index_of(loop), 0):
            lowers, uppers = forms.bounds(loop)
            end = unwrapped(uppers[0]) - 1 if speed > 0 else unwrapped(lowers[0])
            form += (end - Linear.of(index_of(loop))) * speed
    return form


def _can_be_tested(fact: Linear, nest: Operation) -> bool:
    return bool(fact.terms) and all(
        isinstance(atom, SSAValue) and not is_defined_in(atom, nest) for atom in fact.terms
    )


def _row_facts(nest: Operation) -> Iterator[Linear]:
    """Forms that are 0 or more if the columns of each written array span less than a row."""
    forms, loops = IndexForms(), affine_loops(nest)
    indices = set(map(index_of, loops))
    written = {op.memref for op in nest.walk() if isinstance(op, affine.StoreOp)}
    arrays: dict[SSAValue, dict[Linear, None]] = defaultdict(dict)
    for op in nest.walk():
        if isinstance(op, affine.LoadOp | affine.StoreOp) and op.memref in written:
            subscripts = forms.subscripts(op)
            arrays[op.memref] |= dict.fromkeys(subscripts if len(subscripts) == 1 else ())
    for flat in arrays.values():
        strides = {abs(n) for form in flat for atom, n in form.terms.items() if atom in indices}
        # A stride that exceeds another by one is that of a diagonal.
        for row in sorted(n for n in strides if n >= _SHORTEST_ROW and n - 1 not in strides):
            columns = dict.fromkeys(_column(form, row) for form in flat)
            highs, lows = (
                _tightest([_greatest(column * sign, loops, forms) * -1 for column in columns])
                for sign in (1, -1)
            )
            yield from (high + low + (row - 1) for high, low in product(highs, lows))


def _tightest(facts: Sequence[Linear]) -> list[Linear]:
    """Of the facts that differ only in their constants, the one that implies the others."""
    least: dict[object, Linear] = {}
    for fact in facts:
        kept = least.setdefault(fact.variable_part, fact)
        least[fact.variable_part] = min(kept, fact, key=lambda form: form.constant)
    return list(least.values())


def _reduced(fact: Linear) -> Linear:
    return fact // gcd(*fact.terms.values())


def _long_rows(nest: Operation, dependences: Dependences) -> Iterator[Linear]:
    """Facts that give an innermost loop some trips, where its runs depend on each other."""
    forms = IndexForms()
    for loop in innermost_loops(nest):
        outer = loop.parent_op()
        if loop is nest or not isinstance(outer, affine.ForOp) or dependences.is_parallel(outer):
            continue
        lowers, uppers = forms.bounds(loop)
        if has_bounds_fixed_in(loop, nest):
            yield unwrapped(uppers[0]) - lowers[0] - _LEAST_TRIPS


def _frees_a_loop(nest: Operation, plain: Dependences, assuming: Dependences) -> bool:
    """Whether the facts remove all dependences that go forward in a loop and far back inside it."""
    for inner in affine_loops(nest)[:-1]:
        outer = enclosing(inner, affine.ForOp)
        if outer is None or not nest.is_ancestor(outer):
            continue
        row, column = index_of(outer), index_of(inner)
        gaps = Gap(row, row, 1, None), Gap(column, column, None, -_MARGIN - 1)
        pairs = plain.pairs(accesses_in(inner), inside(outer))
        crossing = [(a, b) for a, b in pairs if plain.can_meet(a, b, [outer], *gaps)]
        if crossing and not any(assuming.can_meet(a, b, [outer], *gaps) for a, b in crossing):
            return True
    return False


def _conditions(nest: Operation) -> list[Linear]:
    """What is worth testing ahead of a nest, as forms that are then 0 or more."""
    facts = _tightest([_reduced(f) for f in _row_facts(nest) if _can_be_tested(f, nest)])
    if not facts or not _frees_a_loop(nest, Dependences(), assuming := _Assuming(facts)):
        return []
    for fact in _long_rows(nest, assuming):
        if _can_be_tested(fact, nest) and satisfiable([*facts, fact - _LEAST_TRIPS // 2]):
            facts.append(_reduced(fact))
    return _tightest(facts)


def _test(fact: Linear, before: Operation) -> SSAValue:
    sign = 1 if next(iter(fact.terms.values())) > 0 else -1
    value = value_of((fact - fact.constant) * sign, before)
    limit = constant_before(before, -fact.constant * sign)
    return insert_before(before, arith.CmpiOp(value, limit, "sge" if sign > 0 else "sle"))


@dataclass(frozen=True)
class VersionRowLengths(NestPass):
    """Tests ahead of a nest that its subscripts stay in their rows (optimistic delinearization).

    C's `a[i][j]` arrives as `a[32 * i + j]`. If `j` runs up to a size that only a run can tell, one
    row may reach into the next, which forbids jamming. Under the test, the dependence analysis
    knows better. If the test fails, a copy of the nest runs.

        for %i { for %j = 0 to %n { %a[32 * %i + %j] = ... } }
          ->  if %n <= 32 { for %i { for %j ... } } else { for %i { for %j ... } }
    """

    name = "version-row-lengths"
    only_enables = True

    def may_apply(self, ctx: Context, nest: Operation) -> bool:
        return enclosing(nest, affine.ForOp) is None and bool(_conditions(nest))

    def rewrite(self, ctx: Context, nest: Operation) -> bool:
        tests = [_test(fact, nest) for fact in _conditions(nest)]
        if tests:
            holds = reduce(lambda a, b: insert_before(nest, arith.AndIOp(a, b)), tests)
            expect_rarely(twin := nest.clone())
            for loop in innermost_loops(twin):
                loop.attributes[FORM] = StringAttr("if the test of the row lengths fails")
            branch_around(nest, holds, Block([twin, scf.YieldOp(*twin.results)]))
        return bool(tests)
