"""--version-on-overlap"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, count

from xdsl.context import Context
from xdsl.dialects import scf
from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr, UnitAttr
from xdsl.ir import Block, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import SymbolTable

from ...analysis.access import Access, data_accesses_in
from ...analysis.address_range import AddressRange, AddressRanges, hull
from ...analysis.alias import function_argument, is_exclusive, may_alias, objects_of, promises_on
from ...analysis.linear import Linear
from ...dialects import llvm
from ...dialects.functions import (
    Function,
    callee_of,
    functions_to_compile,
    mark_argument,
)
from ...dialects.llvm.tbaa import TBAA, lineage_of, types_overlap
from ...dialects.location import locate
from ...dialects.neura import OVERLAP_TEST, DisjointOp, KernelOp
from ...dialects.taskflow import TaskOp, is_memory
from ..editing import erase, free_values, redirect, substitute
from ..loops.nest_pass import settle
from .versioning.overlap_test import OverlapTest, pointer_of
from .versioning.spans import Span, spans_in

_MOST_PAIRS = 128
"""Of pointers that one test compares. Each pair costs the host about four ops."""

_Pair = tuple[int, int]


class _Versioner:
    """Sends the accesses of a span through a `neura.disjoint`, and finds what that can promise."""

    def __init__(self, span: Span, scopes: Iterator[int]) -> None:
        span.hoist()
        self.span, self.scopes = span, scopes
        self.pointers = [
            value
            for value in free_values(span.ops)
            if is_memory(value) and not all(map(is_exclusive, objects_of(value)))
        ]
        self.promise = locate(DisjointOp(self.pointers, next(scopes)), span.ops[0])
        Rewriter.insert_op(self.promise, InsertPoint.before(span.ops[0]))
        inner = (inner for op in span.ops for inner in op.walk())
        substitute(inner, dict(zip(self.pointers, self.promise.results, strict=True)))
        self.ranges = AddressRanges(span.is_known)
        self._found: dict[int, AddressRange | None] = {}

    def _numbers(self, pointer: object) -> list[int]:
        found = promises_on(pointer) if isinstance(pointer, SSAValue) else ()
        return [result.index for result in found if result and result.op is self.promise]

    @cached_property
    def accesses(self) -> dict[int, list[Access]]:
        """Those through each pointer. One that is stored or outlives the span may have others."""
        found: dict[int, list[Access]] = {}
        escaping = self.span.outputs
        for access in (access for op in self.span.ops for access in data_accesses_in(op)):
            escaping += (
                [access.value] if access.writes and isinstance(access.value, SSAValue) else []
            )
            for number in self._numbers(access.base):
                found.setdefault(number, []).append(access)
        escaped = {k for value in escaping if is_memory(value) for k in self._numbers(value)}
        return {number: found[number] for number in sorted(found) if number not in escaped}

    def rivals(self) -> list[_Pair]:
        """The pairs of pointers to different objects that may overlap, of which one is written."""
        written = {k for k, accesses in self.accesses.items() if any(a.writes for a in accesses)}
        objects = {k: set(objects_of(self.pointers[k])) for k in self.accesses}
        return [
            (a, b)
            for a, b in combinations(self.accesses, 2)
            if (a in written or b in written)
            and (objects[a] != objects[b] or len(objects[a]) > 1)
            and may_alias(self.pointers[a], self.pointers[b])
        ]

    def range_of(self, number: int) -> AddressRange | None:
        if number not in self._found:
            pointer = self.pointers[number]
            each = [self.ranges.of(access, pointer) for access in self.accesses[number]]
            known = [found for found in each if found is not None]
            found = hull(known) if len(known) == len(each) else self._whole_global(pointer)
            self._found[number] = found if pointer_of(pointer) else None
        return self._found[number]

    def _whole_global(self, pointer: SSAValue) -> AddressRange | None:
        """Whatever its subscripts are, an access stays inside its variable."""
        address = self.ranges.evolution.form(pointer)
        symbol = next(iter(address.terms), None)
        if not isinstance(symbol, SymbolRefAttr) or len(address.terms) > 1:
            return None
        variable = SymbolTable.lookup_symbol(self.promise, symbol)
        size = llvm.size_of(variable.global_type) if isinstance(variable, llvm.GlobalOp) else 0
        start = Linear(-address.constant)
        return AddressRange(start, start + size) if size else None

    def _differ_in_type(self, pair: _Pair) -> bool:
        first, second = ({lineage_of(access.op) for access in self.accesses[k]} for k in pair)
        return not any(types_overlap(a, b) for a in first for b in second)

    def _is_passed_in(self, number: int) -> bool:
        """Whether a pointer leads into an argument's buffer or a global, which the host knows."""
        origins = objects_of(pointer := self.pointers[number])
        is_known = all(isinstance(origin, str) or function_argument(origin) for origin in origins)
        return is_known and pointer_of(pointer) is not None

    def run(self) -> None:
        rivals = self.rivals()
        tested = [pair for pair in rivals if all(map(self.range_of, pair))]
        typed: list[_Pair] = []
        if len(tested) < len(rivals) or len(tested) > _MOST_PAIRS:
            typed = list(filter(self._differ_in_type, rivals))
            tested = sorted(set(tested) - set(typed))
        ranges = {k: found for pair in tested for k in pair if (found := self.range_of(k))}
        limits = self.ranges.limits([form for each in ranges.values() for form in each.forms])
        if limits is None or len(tested) > _MOST_PAIRS:
            tested = []
        rest = sorted(set(rivals) - {*tested, *typed})
        whole = [pair for pair in rest if all(map(self._is_passed_in, pair))]
        whole = whole if len(tested) + len(whole) <= _MOST_PAIRS else []
        self.promise.promise(sorted([*tested, *typed, *whole]))
        if tested or whole:
            test = OverlapTest(self.promise, lambda value: self.span.fetch(value, self.promise))
            if tested and limits is not None:
                test.require_exact(ranges.values(), limits)
            for pair in tested:
                test.require_apart(*((pointer_of(self.pointers[k]), ranges[k]) for k in pair))  # type: ignore[arg-type]
            for pair in whole:
                test.require_separate_buffers(
                    *filter(None, (pointer_of(self.pointers[k]) for k in pair))
                )
            self._branch(test.outcome(), typed if whole else None)
        elif not typed:
            for result, pointer in zip(self.promise.results, self.pointers, strict=True):
                result.replace_all_uses_with(pointer)
            erase(self.promise)

    def _branch(self, are_apart: SSAValue, typed: list[_Pair] | None) -> None:
        """With `typed`, the safe version is tuned too, and knows that those pairs are apart.

        That is for a test of whole buffers, which the members of one struct fail.
        """
        ops, outputs = self.span.ops, self.span.outputs
        uses = [list(output.uses) for output in outputs]
        safe, pointers = Block(), self.pointers
        if typed:
            safe.add_op(weaker := locate(DisjointOp(pointers, next(self.scopes)), self.promise))
            weaker.promise(typed)
            pointers = list(weaker.results)
        copies: dict[SSAValue, SSAValue] = dict(zip(self.promise.results, pointers, strict=True))
        safe.add_ops(op.clone(copies) for op in ops)
        for op in safe.ops if typed is None else ():
            settle(op)
        safe.add_op(scf.YieldOp(*(copies[output] for output in outputs)))
        fast, types = Block(), [output.type for output in outputs]
        branch = locate(scf.IfOp(are_apart, types, Region(fast), Region(safe)), ops[0])
        branch.attributes[OVERLAP_TEST] = UnitAttr()
        Rewriter.insert_op(branch, InsertPoint.before(self.promise))
        for op in (self.promise, *ops):
            op.detach()
            fast.add_op(op)
        for result, own in zip(branch.results, uses, strict=True):
            redirect((use for use in own if not branch.is_ancestor(use.operation)), result)
        fast.add_op(scf.YieldOp(*outputs))


def _declare_restrict(function: Function) -> None:
    types: Sequence[object] = function.function_type.inputs  # type: ignore[assignment]
    for number in (k for k, type in enumerate(types) if type == llvm.PTR):
        mark_argument(function, number, "llvm.noalias", UnitAttr())


@dataclass(frozen=True)
class VersionOnOverlap(ModulePass):
    """Gives nests a second version for pointers that do not overlap, and a test that chooses.

    This is loop versioning. The host compares the ranges of addresses that neighbouring nests can
    touch. Pairs that are only read are not compared. Where a range is unknown, as with indirect
    subscripts, two pointers are apart if the `tbaa` tags of their accesses say so. Failing
    that, the host tests whether they point into different buffers.

        for %i < %n { %a[%i] = %b[%i] }
          ->  if (%a + %n <= %b || %b + %n <= %a) {
                %a1, %b1 = neura.disjoint %a, %b; for %i < %n { %a1[%i] = %b1[%i] }
              } else { for %i < %n { %a[%i] = %b[%i] } } {neura.overlap_test}
    """

    name = "version-on-overlap"

    assume_no_overlap: bool = False
    """Take every pointer argument to be `restrict`, so that it needs no test."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        # A promise holds for one call, and inlining might put it in a loop.
        called = set(map(callee_of, op.walk()))
        for function in (f for f in functions_to_compile(op) if f.sym_name.data not in called):
            if self.assume_no_overlap:
                _declare_restrict(function)
            if not any(isinstance(o, DisjointOp | TaskOp | KernelOp) for o in function.walk()):
                scopes = count()
                for span in spans_in(function):
                    _Versioner(span, scopes).run()
            for inner in function.walk():  # the tags have served, and would only clutter the text
                inner.attributes.pop(TBAA, None)
                inner.properties.pop(TBAA, None)
