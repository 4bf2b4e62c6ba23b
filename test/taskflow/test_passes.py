"""Programs give the same results after each pass on tasks."""

import json

import pytest
from helpers import (
    KERNELS,
    assert_same_behaviour,
    assert_same_outcome,
    assert_same_where_changed,
    run_and_watch,
    transform,
)
from task_programs import random_arguments, random_program

from neura.dialects.context import make_context
from neura.dialects.parser import parse_module
from neura.dialects.printer import print_module
from neura.dialects.taskflow import tasks_in
from neura.execution.comparison import ROUNDING_TOLERANCE
from neura.execution.data import Outcome
from neura.execution.interpreter import interpret
from neura.support.errors import NeuraError

AFFINE_KERNELS = sorted(path.parent.name for path in KERNELS.glob("*/kernel.mlir"))
TO_COUNTERS = """--affine-loop-tree-serialization --affine-loop-perfection
    --convert-affine-to-taskflow --construct-hyperblock-from-task --classify-counters"""
PIPELINES = {
    "a kernel for each hyperblock": f"{TO_COUNTERS} --convert-taskflow-to-neura",
    "one kernel": "--convert-affine-to-taskflow --construct-hyperblock-from-task "
    "--fuse-hyperblocks --lower-to-data-flow",
    "the named pipeline": "--taskflow-conversion --lower-to-data-flow",
    "ordinary loops": "--convert-affine-to-taskflow "
    "--construct-hyperblock-from-task=ordinary-innermost --convert-taskflow-to-neura",
    "fusion": "--convert-affine-to-taskflow --memory-access-streaming-fusion --fuse-task "
    "--fission-task --construct-hyperblock-from-task --fuse-task --lower-hyperblocks-to-scf",
}
OCCASIONAL = {
    "--affine-loop-tree-serialization": "--remove-dead-values",
    "--affine-loop-perfection": "--affine-loop-tree-serialization",
    "--fuse-task": "--convert-affine-to-taskflow",
    "--fission-task": "--convert-affine-to-taskflow --fuse-task",
}
"""Passes that not every program gives work to, each with those that prepare its input."""


@pytest.mark.parametrize("pipeline", PIPELINES)
@pytest.mark.parametrize("kernel", AFFINE_KERNELS)
def test_each_pass_keeps_the_native_result(kernel, pipeline):
    args = json.loads((KERNELS / kernel / "input.json").read_text())["args"]
    native = Outcome(**json.loads((KERNELS / kernel / "expected.json").read_text()))
    ctx, module = make_context(), transform(KERNELS / kernel / "kernel.mlir")
    for flag in PIPELINES[pipeline].split():
        if not run_and_watch(module, flag):
            has_no_stream = "streaming" in flag and kernel not in ("elementwise_chain", "mlp")
            assert flag in OCCASIONAL or has_no_stream, f"nothing was changed by {flag}"
            continue
        module = parse_module(ctx, print_module(module))
        assert_same_outcome(interpret(module, args), native, ROUNDING_TOLERANCE)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("pipeline", PIPELINES)
def test_random_programs(pipeline, seed):
    seed += 100 * list(PIPELINES).index(pipeline)
    runs = (random_arguments(seed, trips) for trips in (5, 0))
    passes = PIPELINES[pipeline]
    tested = " ".join(flag for flag in passes.split() if flag not in OCCASIONAL)
    assert_same_behaviour(random_program(seed), passes, *runs, tested=tested)


@pytest.mark.parametrize("flag", OCCASIONAL)
def test_passes_that_apply_to_some_programs(flag):
    programs, runs = (
        map(random_program, range(1000, 1100)),
        [random_arguments(0, n) for n in (5, 0)],
    )
    assert_same_where_changed(programs, f"{OCCASIONAL[flag]} {flag}", runs, 4)


def test_a_fusion_that_would_reverse_a_dependence_is_not_made():
    source = KERNELS / "task_hazards" / "kernel.mlir"
    args = json.loads(source.with_name("input.json").read_text())["args"]
    passes = "--convert-affine-to-taskflow --fuse-task"
    module = assert_same_behaviour(source, passes, args, changes=False)
    assert len(tasks_in(module)) > 1


def test_a_task_is_isolated():
    text = """func.func @f(%a: memref<4xi32>, %x: i32) {
      %b = "taskflow.task"(%a) <{operandSegmentSizes = array<i32: 1, 0>,
          resultSegmentSizes = array<i32: 1, 0>, task_name = "T"}> ({
      ^bb0(%m: memref<4xi32>):
        affine.store %x, %m[0] : memref<4xi32>
        "taskflow.yield"(%m) <{operandSegmentSizes = array<i32: 1, 0>}> : (memref<4xi32>) -> ()
      }) : (memref<4xi32>) -> memref<4xi32>
      return
    }"""
    with pytest.raises(NeuraError, match=r"test.mlir:5:9: error: operand 0 of 'affine.store'"):
        transform(text)
