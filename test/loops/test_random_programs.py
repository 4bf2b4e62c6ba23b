"""Random programs give the same results after each transform."""

import pytest
from helpers import assert_same_behaviour, assert_same_outcome, transform
from random_loops import RUNS, RandomProgram

from neura.execution.interpreter import interpret
from neura.transforms.loops.distribute import distribute, distribute_nest, separate_inner_loops
from neura.transforms.loops.nests import affine_loops
from neura.transforms.loops.unroll_jam import unroll_and_jam

TIDY = "--canonicalize --cse --affine-loop-invariant-code-motion --affine-scalrep"
PIPELINES = [
    "--affine-loop-unroll=unroll-factor=3 --affine-scalrep --reassociate",
    "--affine-loop-unroll='unroll-full unroll-num-reps=2' --affine-scalrep",
    "--affine-loop-unroll-jam=unroll-jam-factor=2",
    f"{TIDY} --affine-loop-unroll-jam=unroll-jam-factor=3 {TIDY}",
    "--affine-loop-interchange",
    f"{TIDY} --affine-loop-interchange {TIDY}",
    "--affine-loop-tile=tile-sizes=2,3",
    "--tile-parallel-loops=tile-size=2",
    f"--convert-if-to-select --affine-loop-unswitch {TIDY} --reassociate",
    f"{TIDY} --affine-scalrep=carry-loads",
    f"{TIDY} --affine-scalrep=carry-loads --reload-carried-values",
]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("number", range(len(PIPELINES)))
def test_same_behaviour(number, seed):
    program = RandomProgram(100 * number + seed)
    assert_same_behaviour(program.text, PIPELINES[number], *RUNS)


@pytest.mark.parametrize(
    "change",
    [distribute, distribute_nest, separate_inner_loops, lambda loop: unroll_and_jam(loop, 2)],
)
def test_changing_any_one_loop(change, seeds=range(20)):
    changed = 0
    for seed in seeds:
        before = transform(RandomProgram(seed).text)
        for position in range(len(affine_loops(before))):
            after = before.clone()
            if change(affine_loops(after)[position]):
                changed += 1
                after.verify()
                for args in RUNS:
                    assert_same_outcome(interpret(after, args), interpret(before, args))
    assert changed
