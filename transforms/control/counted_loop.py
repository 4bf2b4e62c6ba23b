"""Recognises a loop of a predicated graph that starts in round 0 and counts by a fixed step."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.ir import Attribute, Block, SSAValue

from ...analysis.integers import LARGEST_SAFE_STEP, length_of
from ...dialects.neura import ArrayOp, CastOp, GrantPredicateOp, Source, producer_of, value_type
from ...dialects.semantics import constant_of, required_type
from ...target.arithmetic import mirrored_kind, opposite_kind, wrap
from ..dataflow.fold_constant import folded
from .headers import (
    Header,
    header_of,
    negated,
    starting_once,
)


@dataclass(frozen=True)
class CountedLoop:
    """A loop that goes on while `index <kind> bound`, or while `index + step <kind> bound`."""

    header: Header
    step: int
    kind: str
    bound: Source
    tests_next: bool
    goes_on: list[SSAValue]
    """The conditions that hold when another round follows, in block order."""
    ends: list[SSAValue]
    """Their opposites."""
    stepping: set[ArrayOp]
    """The ops on the way from the index to the next one, and to the test."""

    @property
    def index(self) -> SSAValue:
        return self.header.phi.result

    @property
    def tests(self) -> list[ArrayOp]:
        return [op for value in self.goes_on + self.ends if (op := producer_of(value))]

    @property
    def bits(self) -> int:
        return required_type(self.index, self.header.phi).bits

    @property
    def constant_bound(self) -> Attribute | None:
        bound = folded(_uncast(self.bound))
        held = header_of(producer_of(bound))
        return bound if isinstance(bound, Attribute) else held and held.constant_start

    def rounds(self) -> int | None:
        """In how many rounds the index is true, where literals say so and it does not wrap."""
        literals = (self.header.constant_start, self.constant_bound)
        start, bound = (None if source is None else constant_of(source) for source in literals)
        if start is None or bound is None:
            return None
        first = start + self.step * self.tests_next
        taken = _backedge_taken_count(self.kind[-2:], first, bound, self.step)
        if taken is None:
            return None
        last = first + taken * self.step
        if self.kind[0] == "u" and min(first, last, bound) < 0:
            return None
        return taken + 1 if wrap(last, self.bits) == last else None


def _backedge_taken_count(relation: str, first: int, bound: int, step: int) -> int | None:
    """How often `first + k * step <relation> bound` holds before it first fails."""
    if relation == "ne":
        count, rest = divmod(bound - first, step)
        return count if count >= 0 and not rest else None
    if relation not in (("lt", "le") if step > 0 else ("gt", "ge")):
        return None
    end = bound + {"le": 1, "ge": -1}.get(relation, 0)
    return length_of(range(first, end, step))


def _is_renaming(op: ArrayOp | None) -> bool:
    """Whether an op only casts between `index` and an integer of its width."""
    if not isinstance(op, CastOp) or not op.operands:
        return False
    return value_type(op.operands[0].type) == value_type(op.result.type)


def _uncast(source: Source) -> Source:
    while (op := producer_of(source)) and _is_renaming(op):
        source = op.sources[0]
    return source


def _trace(source: Source, passed: list[ArrayOp]) -> Source:
    """The value behind any grants and renamings, which are added to `passed`."""
    while (op := producer_of(source)) and (isinstance(op, GrantPredicateOp) or _is_renaming(op)):
        passed.append(op)
        source = op.sources[0]
    return source


def _held(source: Source) -> Header | None:
    """The header of a value that its loop hands from round to round unchanged."""
    header = header_of(producer_of(source))
    return header if header and _trace(header.feed, []) is source else None


def _literal(source: Source) -> int | None:
    source = _trace(source, [])
    start = (held := _held(source)) and held.constant_start
    return constant_of(source if start is None else start)


def _is_invariant(source: Source) -> bool:
    pending, seen = [source], set()
    while pending:
        if isinstance(value := folded(pending.pop()), Attribute) or value in seen or _held(value):
            continue
        op = producer_of(value)
        if op is None or not op.definition.arithmetic or op.definition.has_effects:
            return False
        seen.add(value)
        pending += op.sources
    return True


def _step_of(update: ArrayOp, index: SSAValue, passed: list[ArrayOp]) -> int | None:
    if update.name not in ("neura.add", "neura.sub"):
        return None
    sign = 1 if update.name == "neura.add" else -1
    first, second = update.sources
    for counted, step in [(first, second), (second, first)][: 1 + (sign > 0)]:
        if _trace(counted, path := list[ArrayOp]()) is index and (literal := _literal(step)):
            passed += path
            return sign * literal
    return None


def _conditions(block: Block, comparison: ArrayOp, kind: str) -> tuple[list[SSAValue], ...]:
    """The values that equal the comparison with `kind`, and those that are its opposite."""
    same: dict[Source | None, bool] = {}
    for op in block.ops:
        if not isinstance(op, ArrayOp):
            continue
        if op.name == comparison.name and list(op.sources) == list(comparison.sources):
            if op.kind in (kind, opposite_kind("icmp", kind)):
                same[op.result] = op.kind == kind
        elif op.name == "neura.not" and op.sources[0] in same:
            same[op.result] = not same[op.sources[0]]
    return tuple(
        [value for value in same if isinstance(value, SSAValue) and same[value] is wanted]
        for wanted in (True, False)
    )


def _recognise(block: Block, header: Header) -> CountedLoop | None:
    index, passed = header.phi.result, list[ArrayOp]()
    type, update = value_type(index.type), producer_of(_trace(header.feed, passed))
    if type is None or type.lanes or type.bits > 64 or update is None:
        return None
    step = _step_of(update, index, passed)
    gates = [op.sources[1] for op in passed if isinstance(op, GrantPredicateOp)]
    if step is None or abs(step) > LARGEST_SAFE_STEP or not gates:  # it may count past its range
        return None
    inner = negated(gates[0])
    comparison = producer_of(gates[0] if inner is None else inner)
    if comparison is None or comparison.name != "neura.icmp":
        return None
    kind = comparison.kind if inner is None else opposite_kind("icmp", comparison.kind)
    goes_on, ends = _conditions(block, comparison, kind)
    tested, bound = comparison.sources
    if _uncast(bound) in (index, update.result):
        tested, bound, kind = bound, tested, mirrored_kind(kind)
    is_counted = _uncast(tested) in (index, update.result) and _is_invariant(bound)
    if not is_counted or any(gate not in goes_on for gate in gates):
        return None
    tests_next = _trace(tested, passed) is update.result
    return CountedLoop(header, step, kind, bound, tests_next, goes_on, ends, {update, *passed})


def counted_loops(block: Block) -> Iterator[CountedLoop]:
    return (loop for header in starting_once(block) if (loop := _recognise(block, header)))
