"""Random programs give the same results after each transform."""

import pytest
from helpers import assert_same_behaviour
from random_loops import RUNS, RandomProgram

TIDY = "--canonicalize --cse --affine-loop-invariant-code-motion --affine-scalrep"
PIPELINES = [
    "--affine-loop-unroll=unroll-factor=3 --affine-scalrep --reassociate",
    "--affine-loop-unroll='unroll-full unroll-num-reps=2' --affine-scalrep",
    "--affine-loop-unroll-jam=unroll-jam-factor=2",
    f"{TIDY} --affine-loop-unroll-jam=unroll-jam-factor=3 {TIDY}",
    "--affine-loop-interchange",
    f"{TIDY} --affine-loop-interchange {TIDY}",
    "--affine-loop-tile=tile-sizes=2,3",
    f"--convert-if-to-select --affine-loop-unswitch {TIDY} --reassociate",
]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("number", range(len(PIPELINES)))
def test_same_behaviour(number, seed):
    program = RandomProgram(100 * number + seed)
    assert_same_behaviour(program.text, PIPELINES[number], *RUNS)
