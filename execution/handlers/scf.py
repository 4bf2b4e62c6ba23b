"""Runs structured control flow."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from xdsl.dialects import scf
from xdsl.ir import Operation, Region, SSAValue

from ...target.arithmetic import Trap
from ..scope import Frame, Scope, Step, handles


def steps_between(lower: int, upper: int, step: int) -> range:
    if step <= 0:
        raise Trap(f"a loop's step must be positive, not {step}")
    return range(lower, upper, step)


def points(ranges: Sequence[range]) -> Iterator[tuple[int, ...]]:
    """As `itertools.product`, which would first list each range, however long."""
    if not ranges:
        yield ()
    elif all(ranges):
        yield from ((first, *rest) for first in ranges[0] for rest in points(ranges[1:]))


def loop_step(
    op: Operation, indices: Callable[[Frame], range], inits: Sequence[SSAValue], scope: Scope
) -> Step:
    """The step of a counted loop, whose body takes the index and the carried values."""
    body, read, write = scope.region(op.regions[0]), scope.reader(inits), scope.writer(op.results)

    def step(frame: Frame) -> None:
        carried = read(frame)
        for index in indices(frame):
            carried = body(frame, (index, *carried))
        write(frame, carried)

    return step


def region_step(op: Operation, region: Region, scope: Scope) -> Step:
    """The step that runs a region with no arguments for the op's results."""
    body, write = scope.region(region), scope.writer(op.results)
    return lambda frame: write(frame, body(frame, ()))


@handles("scf.for")
def _for(op: scf.ForOp, scope: Scope) -> Step:
    bounds = scope.reader([op.lb, op.ub, op.step])
    return loop_step(op, lambda frame: steps_between(*bounds(frame)), op.iter_args, scope)


@handles("scf.if")
def _if(op: scf.IfOp, scope: Scope) -> Step:
    return scope.branch(op.cond, *(region_step(op, region, scope) for region in op.regions))


@handles("scf.execute_region")
def _execute_region(op: Operation, scope: Scope) -> Step:
    return region_step(op, op.regions[0], scope)


@handles("scf.index_switch")
def _index_switch(op: scf.IndexSwitchOp, scope: Scope) -> Step:
    cases = {
        int(value): region_step(op, region, scope)
        for value, region in zip(op.cases.get_values(), op.case_regions, strict=True)
    }
    return scope.switch(op.arg, cases, region_step(op, op.default_region, scope))


@handles("scf.while")
def _while(op: scf.WhileOp, scope: Scope) -> Step:
    before, after = scope.region(op.before_region), scope.region(op.after_region)
    read, write = scope.reader(op.operands), scope.writer(op.results)

    def step(frame: Frame) -> None:
        tested = before(frame, read(frame))
        while tested[0]:
            tested = before(frame, after(frame, tested[1:]))
        write(frame, tested[1:])

    return step


@handles("scf.parallel")
def _parallel(op: scf.ParallelOp, scope: Scope) -> Step:
    end = op.body.block.last_op
    combiners = [scope.region(region) for region in end.regions] if end else []
    bounds = [scope.reader(b) for b in zip(op.lowerBound, op.upperBound, op.step, strict=True)]
    body, read, write = scope.region(op.body), scope.reader(op.initVals), scope.writer(op.results)

    def step(frame: Frame) -> None:
        totals = read(frame)
        for indices in points([steps_between(*bound(frame)) for bound in bounds]):
            parts = zip(combiners, totals, body(frame, indices), strict=True)
            totals = [combine(frame, (total, part))[0] for combine, total, part in parts]
        write(frame, totals)

    return step
