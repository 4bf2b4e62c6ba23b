"""Loop distribution keeps a program's results."""

import pytest
from helpers import assert_same_outcome, transform
from random_loops import RUNS, RandomProgram

from neura.execution.interpreter import interpret
from neura.transforms.loops.nests import affine_loops


@pytest.mark.parametrize(
    "flag",
    [
        "--affine-loop-distribute",
        "--affine-loop-distribute=between-loops",
        "--affine-loop-tree-serialization",
    ],
)
def test_same_behaviour(flag, seeds=range(40)):
    cut = 0
    for seed in seeds:
        text = RandomProgram(seed).text
        before, after = (transform(text, f"--remove-dead-values {each}") for each in ("", flag))
        if len(affine_loops(after)) > len(affine_loops(before)):
            cut += 1
            for args in RUNS:
                assert_same_outcome(interpret(after, args), interpret(before, args))
    assert cut
