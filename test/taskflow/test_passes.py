"""Programs give the same results after each pass on tasks."""

import json

import pytest
from helpers import KERNELS, assert_same_behaviour, assert_same_outcome, transform
from task_programs import random_arguments, random_program

from neura.dialects.context import make_context
from neura.dialects.parser import parse_module
from neura.dialects.printer import print_module
from neura.dialects.taskflow import tasks_in
from neura.execution.comparison import ROUNDING_TOLERANCE
from neura.execution.data import Outcome
from neura.execution.interpreter import interpret
from neura.support.errors import NeuraError
from neura.transforms.manager import run_passes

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


@pytest.mark.parametrize("pipeline", PIPELINES)
@pytest.mark.parametrize("kernel", AFFINE_KERNELS)
def test_each_pass_keeps_the_native_result(kernel, pipeline):
    args = json.loads((KERNELS / kernel / "input.json").read_text())["args"]
    native = Outcome(**json.loads((KERNELS / kernel / "expected.json").read_text()))
    ctx, module = make_context(), transform(KERNELS / kernel / "kernel.mlir")
    for flag in PIPELINES[pipeline].split():
        run_passes(ctx, module, flag)
        module = parse_module(ctx, print_module(module))
        assert_same_outcome(interpret(module, args), native, ROUNDING_TOLERANCE)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("pipeline", PIPELINES)
def test_random_programs(pipeline, seed):
    seed += 100 * list(PIPELINES).index(pipeline)
    runs = (random_arguments(seed, trips) for trips in (5, 0))
    assert_same_behaviour(random_program(seed), PIPELINES[pipeline], *runs)


def test_a_fusion_that_would_reverse_a_dependence_is_not_made():
    source = KERNELS / "task_hazards" / "kernel.mlir"
    args = json.loads(source.with_name("input.json").read_text())["args"]
    module = assert_same_behaviour(source, "--convert-affine-to-taskflow --fuse-task", args)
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
