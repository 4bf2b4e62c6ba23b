"""Nests of counted loops give the same results as kernels, before and after their lowering."""

import random

import pytest
from helpers import assert_same_behaviour, buffer

from neura.dialects.neura import KernelOp

TASKS = "--convert-affine-to-taskflow --construct-hyperblock-from-task --classify-counters "


class RandomNest:
    """Imperfect nests with siblings, iter_args, steps, and bounds that may leave no trips."""

    def __init__(self, seed):
        self.choose, self.names, self.lines = random.Random(seed), 0, []

    def name(self):
        self.names += 1
        return f"%v{self.names}"

    def statement(self, values, indices):
        new, a, b = self.name(), self.choose.choice(values), self.choose.choice(values)
        place = " + ".join(self.choose.sample(indices, self.choose.randint(1, len(indices))))
        self.lines += self.choose.choice(
            [
                [f"{new} = affine.load %{self.choose.choice('ab')}[{place}] : memref<32xi32>"],
                [f"{new} = arith.addi {a}, {b} : i32"],
                [
                    f"{new} = arith.muli {a}, {b} : i32",
                    f"affine.store {new}, %b[{place}] : memref<32xi32>",
                ],
            ]
        )
        values.append(new)

    def loop(self, values, indices):
        index, result, carried = self.name(), self.name(), self.name()
        bounds = self.choose.choice(
            ["0 to 3", "1 to 6 step 2", "0 to %n", "1 to %n step 2", "0 to 1"]
        )
        self.lines.append(
            f"{result} = affine.for {index} = {bounds} "
            f"iter_args({carried} = {values[-1]}) -> i32 {{"
        )
        inside = [*values, carried]
        for _ in range(self.choose.randint(1, 4)):
            nests = len(indices) < 2 and self.choose.random() < 0.4
            (self.loop if nests else self.statement)(inside, [*indices, index])
        self.lines += [f"affine.yield {inside[-1]} : i32", "}"]
        values.append(result)

    def text(self):
        values = ["%x"]
        self.loop(values, [])
        header = "func.func @f(%a: memref<32xi32>, %b: memref<32xi32>, %n: index, %x: i32) -> i32 {"
        return "\n".join([header, *self.lines, f"return {values[-1]} : i32", "}"])


@pytest.mark.parametrize("lowering", ["", "--lower-to-data-flow"])
@pytest.mark.parametrize("conversion", ["--convert-taskflow-to-neura", "--fuse-hyperblocks"])
@pytest.mark.parametrize("seed", range(15))
def test_random_nests(seed, conversion, lowering):
    a, b = buffer("i32", range(1, 33), [32]), buffer("i32", range(-40, -8), [32])
    runs = ([a, b, n, 3] for n in (0, 1, 4))
    passes = f"{TASKS} {conversion} {lowering}"
    module = assert_same_behaviour(RandomNest(seed).text(), passes, *runs, tested=passes)
    kernels = [op for op in module.walk() if isinstance(op, KernelOp)]
    assert len(kernels) == 1 if conversion == "--fuse-hyperblocks" else kernels
