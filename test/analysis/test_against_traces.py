"""Whatever collides when a random program runs, the analyses must have foreseen."""

from collections import defaultdict
from typing import NamedTuple

import pytest
from helpers import transform
from random_loops import RUNS, RandomProgram
from xdsl.ir import Operation

from neura.analysis.access import access_of
from neura.analysis.cfg import reverse_postorder
from neura.analysis.dependence import Dependences, Gap
from neura.analysis.memory_order import memory_order
from neura.dialects.neura import KernelOp, accelerated_ops, counter_parents
from neura.execution.interpreter import interpret
from neura.execution.memory import Memory
from neura.execution.scope import ROUND, Scope

TO_KERNELS = (
    "--convert-affine-to-taskflow --construct-hyperblock-from-task --classify-counters"
    " --fuse-hyperblocks "
)
TO_NEURA = (
    "--assign-accelerator --lower-affine --convert-scf-to-cf --convert-cf-to-llvm"
    " --lower-memref-to-neura --lower-arith-to-neura --lower-llvm-to-neura --canonicalize-cast"
    " --promote-input-arg-to-const --fold-addresses --fold-constant"
)


class Event(NamedTuple):
    op: Operation
    writes: bool
    indices: tuple[int, ...]
    launch: int
    round: int


def loops_around(op):
    found = []
    while op := op.parent_op():
        found += [op] * (op.name in ("affine.for", "scf.while"))
    return found[::-1]


def index_of(loop):
    return loop.regions[0].block.args[0]


class Tracer:
    """Makes the interpreter note each access under the addresses that it touches."""

    def __init__(self, monkeypatch):
        self.events, self.running, self.launches, self.back_edges = defaultdict(list), None, 0, 0
        step, loader, storer = Scope.step, Memory.loader, Memory.storer
        monkeypatch.setattr(Scope, "step", lambda s, op: self.watch(op, s, step(s, op)))
        monkeypatch.setattr(Memory, "loader", lambda m, t: self.noting(loader(m, t), t, False))
        monkeypatch.setattr(Memory, "storer", lambda m, t: self.noting(storer(m, t), t, True))

    def watch(self, op, scope, step):
        slots = [scope.slot(index_of(loop)) for loop in loops_around(op)]
        order = reverse_postorder(op.parent_region()) if op.successors else []
        is_counted = bool(counter_parents(op.parent_op()))

        def watched(frame):
            round = frame[ROUND] if is_counted else self.back_edges
            self.running = op, tuple(frame[slot] for slot in slots), round
            self.launches += isinstance(op, KernelOp)
            target = step(frame)
            self.running = None
            self.back_edges += bool(order) and order.index(target) <= order.index(op.parent)
            return target

        return watched if access_of(op) or order or isinstance(op, KernelOp) else step

    def noting(self, access, type, writes):
        def noted(*operands):
            if self.running:
                op, indices, round = self.running
                for address in range(operands[-1], operands[-1] + type.size, 2):
                    self.events[address].append(Event(op, writes, indices, self.launches, round))
            return access(*operands)

        return noted

    def collisions(self, module):
        """Pairs of events in their order, each event with the nearest few of each op before it."""
        for args in RUNS:
            self.events.clear()
            interpret(module, args)
            for events in self.events.values():
                seen = defaultdict(list)
                for second in events:
                    for first in (e for own in seen.values() for e in (own[0], *own[-2:])):
                        if first.writes or second.writes:
                            yield first, second
                    seen[second.op].append(second)


def collisions_in(module):
    with pytest.MonkeyPatch.context() as monkeypatch:
        return list(Tracer(monkeypatch).collisions(module))


def check_dependences(seed):
    """Gives the number of distinct collisions, all of which the analysis must allow for."""
    module, dependences = transform(RandomProgram(seed).text), Dependences()
    distances = set()
    for a, b in collisions_in(module):
        depth = sum(x is y for x, y in zip(loops_around(a.op), loops_around(b.op), strict=False))
        distances.add((a.op, b.op, tuple(b.indices[k] - a.indices[k] for k in range(depth))))
    for first, second, vector in distances:
        loops = loops_around(first)
        gaps = [Gap(i, i, n, n) for i, n in zip(map(index_of, loops), vector, strict=False)]
        carrier = next((k for k, n in enumerate(vector) if n), len(vector))
        scopes = [*loops[carrier : carrier + 1], *loops_around(second)[carrier : carrier + 1]]
        accesses = access_of(first), access_of(second)
        assert dependences.can_meet(*accesses, loops[:1], *gaps)
        assert dependences.can_meet(*accesses, scopes, *gaps)
    return len(distances)


@pytest.mark.parametrize("first", range(0, 40, 10))
def test_every_collision_in_structured_loops_is_foreseen(first):
    assert sum(check_dependences(seed) for seed in range(first, first + 10)) > 50


def check_orders(seed, kernels):
    """Gives the number of collisions within one launch, all of which an order must cover."""
    module = transform(RandomProgram(seed).text, kernels + TO_NEURA)
    units, checked = accelerated_ops(module), 0
    orders = {(o.first, o.second): o.distance for unit in units for o in memory_order(unit)}
    for a, b in collisions_in(module):
        unit = a.op.parent_op()
        if a.op is not b.op and a.launch == b.launch and unit in units and unit.is_ancestor(b.op):
            assert orders[a.op, b.op] <= b.round - a.round
            checked += 1
    return checked


@pytest.mark.parametrize("kernels", ["", TO_KERNELS], ids=["branches", "counters"])
@pytest.mark.parametrize("first", range(40, 70, 10))
def test_no_collision_comes_sooner_than_its_order_says(first, kernels):
    assert sum(check_orders(seed, kernels) for seed in range(first, first + 10)) > 50
