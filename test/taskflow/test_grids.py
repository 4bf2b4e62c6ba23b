"""Whole programs on grids of CGRAs."""

import json

import grids
import pytest
import yaml
from engines import on_both_engines
from helpers import KERNELS, assert_same_outcome
from task_programs import random_arguments, random_program

from neura.dialects.neura import int_attribute, string_attribute
from neura.dialects.taskflow import tasks_in
from neura.driver import api
from neura.driver.task_schedule import estimated_makespan
from neura.execution.interpreter import interpret
from neura.execution.sampling import sample_input
from neura.target.architecture import parse_array
from neura.transforms.backend import mapped_unit

BINDING = "--convert-affine-to-taskflow --resource-aware-task-optimization"


def grid(rows, columns, more=""):
    return parse_array(f"multi_cgra_defaults: {{rows: {rows}, columns: {columns}}}\n{more}")


def checked(module, args=None, **options):
    """The program and its cycles, once it has given the interpreter's results."""
    args = args or sample_input(module.ir)
    program = module.compile(effort="low", **options).program
    outcome = program.simulate(args)
    assert_same_outcome(outcome, interpret(module.ir, args))
    return program, outcome.cycles


def loops(*bodies, size=256):
    memref = f"memref<{size}xi32>"
    nests = (f"affine.for %i = 0 to {size} {{ {body} }}" for body in bodies)
    text = f"func.func @f(%a: M, %b: M, %c: M, %k: i32) {{ {' '.join(nests)} return }}"
    return text.replace(": M", f": {memref}")


def running_sum(source, target):
    """A loop that cannot be divided."""
    return f"""%x = affine.load {source}[%i] : M  %s = affine.load {target}[0] : M
        %t = arith.divsi %s, %k : i32  %u = arith.xori %t, %x : i32
        affine.store %u, {target}[0] : M"""


@pytest.mark.parametrize("name", ["dot", "elementwise_chain", "heat1d", "task_hazards"])
def test_more_cgras_are_no_slower_and_the_estimate_is_near(name):
    args = json.loads((KERNELS / name / "input.json").read_text())["args"]
    modules = (api.load(KERNELS / name / "kernel.mlir", array=grid(n, n)) for n in (1, 2))
    (_, alone), (program, shared) = (checked(module, args) for module in modules)
    assert shared <= alone
    assert estimated_makespan(program.host) == pytest.approx(shared, rel=0.2)


def test_the_cnn_is_well_over_twice_as_fast_on_four_cgras():
    alone, shared = (grids.run_model("cnn", grids.grid(side))[1] for side in (1, 2))
    assert alone >= 2.35 * shared


@pytest.mark.parametrize("seed", range(4))
def test_random_programs(seed):
    module = api.parse(random_program(seed), array=grid(1, 3))
    program, _ = checked(module, args := random_arguments(seed))
    on_both_engines(program.simulation, args)


def test_independent_tasks_run_at_the_same_time(tmp_path):
    fill = "%x = arith.index_cast %i : index to i32  affine.store %x, %c[0] : M"
    text = loops(running_sum("%a", "%a"), running_sum("%b", "%b"), fill)
    (_, in_turn), (program, at_once) = (checked(api.parse(text, array=grid(1, n))) for n in (1, 2))
    assert at_once < 0.65 * in_turn
    program.save(tmp_path)
    cgras = yaml.safe_load((tmp_path / "schedule.yaml").read_text())["cgras"]
    assert [bool(cgra["tasks"]) for cgra in cgras] == [True, True]
    assert all(
        (tmp_path / "kernels" / f"{t['kernels'][0]}.yaml").exists() for t in cgras[0]["tasks"]
    )


def test_data_that_crosses_is_charged_by_the_documented_rule():
    copy = "%x = affine.load {}[255 - %i] : M  affine.store %x, {}[%i] : M"
    text = loops(copy.format("%a", "%b"), copy.format("%b", "%c"))
    array = grid(1, 3, "link_defaults: {bandwidth: 64}")
    near = api.parse(text, array=array).run_passes(
        "--convert-affine-to-taskflow --allocate-cgra-to-task"
    )
    first, second = str(near).rsplit("cgra_positions = [{col = 0", 1)
    far = api.parse(f"{first}cgra_positions = [{{col = 2{second}", array=array)
    # Two hops and 256 words at two a cycle. Either CGRA has to load the configuration once.
    program, together = checked(near, unroll=1)
    assert len(set(program.names.values())) == 1
    assert checked(far, unroll=1)[1] - together == 2 + 128 + 1


def test_equal_tasks_are_mapped_once(monkeypatch):
    calls = []
    real = mapped_unit.map_graph
    monkeypatch.setattr(mapped_unit, "map_graph", lambda *a: calls.append(a) or real(*a))

    def mappings(count):
        calls.clear()
        module = api.parse(grids.many_tasks(count), array=grid(1, 1))
        checked(module, unroll=1)
        return len(calls)

    assert mappings(30) == mappings(10)


@pytest.mark.parametrize("mode", ["compiled", "analytical"])
def test_a_parallel_loop_is_divided(mode):
    module = api.parse(loops("affine.store %k, %a[%i] : M"), array=grid(2, 2))
    bound = module.run_passes(f"{BINDING}=estimation-mode={mode}")
    assert [int_attribute(task, "trip_count") for task in tasks_in(bound.ir)] == [64] * 4
    checked(bound)


def long_body(count):
    steps = (f"%v{n + 1} = arith.xori %v{n}, %k : i32" for n in range(count))
    steps = (step.replace("xori", "muli") if n % 2 else step for n, step in enumerate(steps))
    return f"%v0 = affine.load %a[%i] : M {' '.join(steps)} affine.store %v{count}, %b[%i] : M"


def test_a_task_too_big_for_one_cgra_is_split():
    array = grid(1, 1, "per_cgra_defaults: {rows: 2, columns: 2, ctrl_mem_items: 6}")
    bound = api.parse(loops(long_body(30), size=16), array=array).run_passes(BINDING)
    assert all(int_attribute(task, "compiled_ii") <= 6 for task in tasks_in(bound.ir))
    assert "memref.alloc" in str(bound)
    checked(bound)


def test_a_bottleneck_that_cannot_be_divided_gets_a_larger_array():
    body = long_body(24).replace("%b[%i]", "%b[%i floordiv 2]")
    array = grid(2, 2, "per_cgra_defaults: {rows: 2, columns: 2}")
    bound = api.parse(loops(body), array=array).run_passes(BINDING)
    (task,) = tasks_in(bound.ir)
    assert int_attribute(task, "cgra_count") > 1 and string_attribute(task, "cgra_shape") != "1x1"
    checked(bound.run_passes("--allocate-cgra-to-task"), unroll=1)


def test_small_independent_tasks_are_packed():
    fills = (f"affine.store %k, {name}[%i] : M" for name in ("%a", "%b", "%c"))
    bound = api.parse(loops(*fills), array=grid(1, 1)).run_passes(BINDING)
    assert len(tasks_in(bound.ir)) == 1
    checked(bound)
