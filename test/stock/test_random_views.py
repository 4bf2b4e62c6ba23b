"""Random chains of views, through loops and selects, against NumPy's views of the same memory."""

import random

import numpy as np
import pytest
from helpers import buffer, run
from numpy.lib.stride_tricks import as_strided

from neura.driver import api

ANY = "memref<?x?xi64, strided<[?, ?], offset: ?>>"
SIZE = 96


class Chain:
    """`%v<k>` is the latest view, and `view` the same in NumPy."""

    def __init__(self, seed):
        self.random, self.memory = random.Random(seed), np.arange(SIZE, dtype=np.int64)
        self.view, self.count = self.memory.reshape(8, 12), 0
        self.lines = [
            "%m = memref.expand_shape %a [[0, 1]] output_shape [8, 12]"
            f" : memref<{SIZE}xi64> into memref<8x12xi64>",
            f"%v0 = memref.cast %m : memref<8x12xi64> to {ANY}",
        ]
        for _ in range(4):
            steps = (self.subview, self.transpose, self.reinterpret, self.select, self.loop)
            self.random.choice(steps)(f"%v{self.count}", f"%v{self.count + 1}")
            self.count += 1

    def index(self, number):
        """A value that is known at once, or only in a run, where `%zero` is 0."""
        name = f"%i{len(self.lines)}"
        operand = self.random.choice(["%zero", "%c0"])
        self.lines.append(f"{name} = affine.apply affine_map<()[z] -> (z + {number})>()[{operand}]")
        return name

    def listed(self, numbers):
        return f"[{', '.join(map(self.index, numbers))}]"

    def subview(self, old, new):
        cuts = [
            slice(self.random.randrange(min(n, 3)), n, self.random.randint(1, 2))
            for n in self.view.shape
        ]
        self.view = self.view[tuple(cuts)]
        parts = [cut.start for cut in cuts], self.view.shape, [cut.step for cut in cuts]
        window = " ".join(map(self.listed, parts))
        self.lines.append(f"{new} = memref.subview {old}{window} : {ANY} to {ANY}")

    def transpose(self, old, new):
        self.view = self.view.T
        self.lines.append(f"{new} = memref.transpose {old} (i, j) -> (j, i) : {ANY} to {ANY}")

    def reinterpret(self, old, new):
        offset, strides = self.random.randrange(9), self.random.choice([(1, 7), (13, 2)])
        self.view = as_strided(self.memory[offset:], (6, 6), [8 * stride for stride in strides])
        window = "offset: {}, sizes: {}, strides: {}".format(
            *map(self.listed, ([offset], (6, 6), strides))
        )
        self.lines.append(f"{new} = memref.reinterpret_cast {old} to {window} : {ANY} to {ANY}")

    def select(self, old, new):
        test = f"{new}_test"
        self.lines.append(f"{test} = arith.cmpi eq, {self.index(0)}, %c0 : index")
        self.lines.append(f"{new} = arith.select {test}, {old}, %v0 : {ANY}")

    def loop(self, old, new):
        trips = self.random.randrange(4)
        self.view = self.view.T if trips % 2 else self.view
        self.lines.append(f"""
          {new} = affine.for %k = 0 to {self.index(trips)} iter_args(%x = {old}) -> ({ANY}) {{
            %y = memref.transpose %x (i, j) -> (j, i) : {ANY} to {ANY}
            affine.yield %y : {ANY}
          }}""")

    def text(self):
        """A function that takes each element of the last view from the number of its row."""
        last, lines = f"%v{self.count}", "\n".join(self.lines)
        return f"""func.func @kernel(%a: memref<{SIZE}xi64>, %zero: index) {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          {lines}
          %rows = memref.dim {last}, %c0 : {ANY}
          %columns = memref.dim {last}, %c1 : {ANY}
          affine.for %i = 0 to %rows {{ affine.for %j = 0 to %columns {{
            %x = affine.load {last}[%i, %j] : {ANY}
            %k = arith.index_cast %i : index to i64
            %y = arith.subi %k, %x : i64
            affine.store %y, {last}[%i, %j] : {ANY}
          }} }}
          return
        }}"""


def check(seed, compiled):
    chain, args = Chain(seed), [buffer("i64", range(SIZE)), 0]
    chain.view[...] = np.arange(len(chain.view))[:, None] - chain.view
    outcomes = [run(chain.text(), args, passes) for passes in ("", "--lower-memref-views")]
    if compiled:
        outcomes.append(api.parse(chain.text()).compile(effort="low").program.simulate(args))
    for outcome in outcomes:
        assert outcome.args[0]["data"] == chain.memory.tolist(), seed


@pytest.mark.parametrize("seed", range(30))
def test_chains_of_views(seed):
    check(seed, compiled=seed < 5)
