"""Notes on a tuned nest for `neura compile` to print, as other compilers' optimization remarks.

They are read off the nest before and after tuning, so no transform has to keep them up to date.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from xdsl.dialects.builtin import IndexType, IntegerAttr, StringAttr, i64
from xdsl.ir import Attribute, Operation

from ...analysis.access import access_of
from ...analysis.loops import contains_loop, is_for, is_loop
from ...dialects.effects import is_pure
from ...dialects.neura import string_attribute
from ..hyperblocks.marks import ITERATIONS, ON_HOST, RECIPE, explain_host, varying_bound
from ..loops.nest_pass import FORM
from ..loops.nests import has_bounds_fixed_in


class _Kind(NamedTuple):
    name: str
    location: Attribute
    reads: bool
    writes: bool


Census = Counter[_Kind]
"""How many ops of each kind, from each place in the source, one iteration of a loop has."""


def _innermost(scope: Operation) -> Iterator[Operation]:
    return (op for op in scope.walk() if is_loop(op) and not contains_loop(op))


def _is_work(op: Operation) -> bool:
    """Leaves out constants, subscripts and control, which transforms make anew as they need."""
    if op.regions or op.next_op is None:
        return False
    is_data = bool(op.operands) and not any(isinstance(t, IndexType) for t in op.result_types)
    return is_data or not is_pure(op)


def _kind(op: Operation) -> _Kind:
    access = access_of(op)
    writes = access is not None and access.writes
    return _Kind(op.name, op.location, access is not None and not writes, writes)


def _census(loop: Operation) -> Census:
    return Counter(_kind(op) for op in loop.walk() if _is_work(op))


def census_of(scope: Operation) -> Census:
    """Of all the innermost loops under `scope`, before they are tuned."""
    found = Census()
    for loop in _innermost(scope):
        found |= _census(loop)
    return found


def _copies(before: Census, after: Census) -> int:
    """How many times a body was replicated. Each copy of an op keeps its place in the source.

    Copies may then merge, as loads do in a jam, so the op that has the most tells their number.
    But a later rewrite may add a few of one op, so other ops or the stores must bear it out.
    """
    ratios = {kind: n // before[kind] for kind, n in after.items() if n >= before[kind] > 0}
    stores = max((ratio for kind, ratio in ratios.items() if kind.writes), default=0)
    counts, quorum = Counter(ratios.values()), max(2, len(ratios) // 4)
    claims = [ratio for kind, ratio in ratios.items() if not kind.reads]
    borne_out = max((ratio for ratio in claims if counts[ratio] >= quorum), default=0)
    return max(stores, borne_out) or max(claims or ratios.values(), default=0)


def note_iterations(scope: Operation, before: Census) -> None:
    """Marks each innermost loop with the source's iterations that one of its own does."""
    for loop in _innermost(scope):
        if copies := _copies(before, _census(loop)):
            loop.attributes[ITERATIONS] = IntegerAttr(copies, i64)


def note_host_loops(scope: Operation) -> None:
    """Gives a reason to each loop that the search has left to the host."""
    for loop in (op for op in scope.walk() if ON_HOST in op.attributes):
        inner = (op for op in loop.walk() if op is not loop and is_for(op))
        varying = next((op for op in inner if not has_bounds_fixed_in(op, loop)), None)
        faster = "the search found that faster than one kernel for the whole nest"
        explain_host(loop, varying_bound(varying) if varying else faster)


def note_forms(scope: Operation) -> None:
    """Starts each innermost loop's recipe with what was done to its nest before the search."""
    for loop in (loop for loop in _innermost(scope) if FORM in loop.attributes):
        steps = (string_attribute(loop, key) for key in (FORM, RECIPE))
        loop.attributes[RECIPE] = StringAttr(", ".join(filter(None, steps)))
        del loop.attributes[FORM]
