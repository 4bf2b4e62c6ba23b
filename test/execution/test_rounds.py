"""The closed form for counters, against loops that are really run."""

from random import Random

import pytest

from neura.execution.loops import LoopRange, Rounds


def walk(loops, parent, indices):
    children = [number for number, loop in loops.items() if loop.parent == parent]
    if not children:
        yield indices
    for number in children:
        trips = range(*loops[number][1:])
        if not trips:
            yield indices
        for index in trips:
            yield from walk(loops, number, indices | {number: index})


@pytest.mark.parametrize("seed", range(30))
def test_rounds_follow_the_source_order(seed):
    random = Random(seed)
    loops = {
        number: LoopRange(
            random.choice([None, *range(number)]),
            random.randint(-2, 2),
            random.randint(-3, 5),
            random.choice([1, 1, 2, -1]),
        )
        for number in range(random.randint(1, 5))
    }
    rounds, wanted = Rounds(loops), [*walk(loops, None, {}), {}]
    assert rounds.count == len(wanted) - 1
    for round, indices in enumerate(wanted):
        assert [rounds.index(number, round) for number in loops] == [*map(indices.get, loops)]
