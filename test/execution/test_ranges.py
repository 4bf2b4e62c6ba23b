"""What a grid knows of its data by ranges is what it would know by the byte."""

import random

import pytest

from neura.execution.accesses import WatchedMemory
from neura.support.ranges import RangeMap, joined


def numbers(ranges):
    return {number for start, end in ranges for number in range(start, end)}


@pytest.mark.parametrize("seed", range(5))
def test_a_range_map_is_a_list_of_values(seed):
    rng, ranges, plain = random.Random(seed), RangeMap(0), [0] * 60
    for step in rng.choices(range(3), k=200):
        spans = joined(sorted(rng.sample(range(60), 2)) for _ in range(rng.randrange(3)))
        ranges.update(spans, lambda _, old, step=step: (old + 1) * step % 3)
        for number in numbers(spans):
            plain[number] = (plain[number] + 1) * step % 3
        pieces = list(ranges.pieces((0, 60)))
        assert [value for (start, end), value in pieces for _ in range(start, end)] == plain
        assert len(pieces) == 1 + sum(map(int.__ne__, plain, plain[1:]))


@pytest.mark.parametrize("seed", range(5))
def test_accesses_cover_their_bytes(seed):
    rng, memory = random.Random(seed), WatchedMemory(None)
    objects = [memory.allocate(1500, "an object") for _ in range(2)]
    for task in range(10):
        read, written = set(), set()
        for size in rng.choices((0, 1, 2, 3, 4, 4, 8, 128, 300), k=30):
            start = rng.choice(objects) + rng.choice((0, 4, 255, 1500 - size, rng.randrange(1200)))
            if rng.random() < 0.5:
                memory.fill(start, 1, size)
                written.add((start, start + size))
            else:
                memory.read(start, size)
                read |= {(start, start + size)} - written
        if task == 9:
            memory.free(objects[0])
        assert [*map(numbers, memory.take_accesses())] == [numbers(read), numbers(written)]


def test_a_large_buffer_is_one_range():
    memory = WatchedMemory(None)
    start = memory.allocate(2**26, "a buffer")
    memory.fill(start, 0, 2**26)
    assert memory.take_accesses() == ([], [(start, start + 2**26)])
