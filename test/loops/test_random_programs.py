"""Random programs give the same results after each transform."""

from typing import NamedTuple

import pytest
from helpers import assert_same_outcome, assert_same_where_changed, transform
from random_loops import RUNS, RandomProgram

from neura.execution.interpreter import interpret
from neura.transforms.loops.distribute import distribute, distribute_nest, separate_inner_loops
from neura.transforms.loops.nests import affine_loops
from neura.transforms.loops.unroll_jam import unroll_and_jam

TIDY = "--canonicalize --cse --affine-loop-invariant-code-motion --affine-scalrep"
# Several passes end by cleaning up. After these, only a pass's own work changes a program.
CLEAN = "--remove-dead-values --canonicalize --cse --affine-loop-invariant-code-motion --cse"
UNROLL = "--affine-loop-unroll=unroll-factor=3"
JAM = "--affine-loop-unroll-jam=unroll-jam-factor"
PLAIN = "no-siblings no-carried no-moving no-while no-indirect"


class Case(NamedTuple):
    tested: str
    before: str = ""
    after: str = ""
    features: str = ""
    depth: int | None = None


CASES = [
    Case("--canonicalize"),
    Case("--cse", UNROLL, depth=1),
    Case("--remove-dead-values"),
    Case("--affine-loop-invariant-code-motion"),
    Case(UNROLL, CLEAN),
    Case("--affine-loop-unroll='unroll-full unroll-num-reps=2'", CLEAN, "--affine-scalrep"),
    Case("--affine-scalrep", f"{UNROLL} {CLEAN}"),
    Case("--reassociate", f"{UNROLL} {CLEAN}", features="carried", depth=1),
    Case(f"{JAM}=2", CLEAN, features="no-moving no-while no-indirect", depth=2),
    Case(f"{JAM}=3", f"{TIDY} {CLEAN}", TIDY, PLAIN),
    Case("--affine-loop-interchange", features=PLAIN, depth=3),
    Case("--affine-loop-interchange", TIDY, TIDY, f"{PLAIN} no-if no-product", depth=2),
    Case("--affine-loop-tile=tile-sizes=2,3"),
    Case("--tile-parallel-loops=tile-size=2"),
    Case("--convert-if-to-select", CLEAN, f"--affine-loop-unswitch {TIDY} --reassociate", "if"),
    Case("--affine-loop-unswitch", CLEAN, TIDY, depth=2),
    Case("--carry-stored-values", CLEAN, features="window", depth=1),
    Case("--affine-scalrep=carry-loads", TIDY, "--reload-carried-values", "window"),
    Case("--reload-carried-values", CLEAN, features="window"),
    Case("--affine-loop-unroll='unroll-factor=3 mask'", CLEAN, f"{TIDY} --reassociate"),
    Case("--flatten-loops", CLEAN, TIDY, "moving no-siblings no-while"),
    Case("--flatten-loops=unroll-factor=3", f"--affine-loop-unswitch {TIDY}", TIDY, "moving", 2),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.tested)
def test_same_behaviour(case):
    seeds = range(first := 1000 * CASES.index(case), first + 200)
    programs = (RandomProgram(seed, case.features, case.depth).text for seed in seeds)
    passes = f"{case.before} {case.tested} {case.after}"
    assert_same_where_changed(programs, passes, RUNS, 8, case.tested)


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
