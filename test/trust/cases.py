"""A program, an array and a way to compile the one for the other; and the check of all three."""

from __future__ import annotations

import json
import traceback
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from neura.dialects.context import make_context
from neura.dialects.parser import parse_module
from neura.dialects.printer import print_module
from neura.dialects.verifier import verify
from neura.driver import api
from neura.driver.folder import load_program
from neura.execution.comparison import difference
from neura.execution.data import Outcome
from neura.execution.interpreter import interpret
from neura.frontend.load import SourceOptions, load
from neura.mapping.graph import DoesNotFit
from neura.transforms.manager import run_passes
from trust.affine_programs import affine_program
from trust.c_programs import c_program
from trust.choices import Choices
from trust.native import native_outcomes
from trust.programs import Program

_MAX_STEPS = 5_000_000
_FROM_LLVM = "--legalize-llvm --reroll-loops --raise-to-affine --expand-math"
_LOOP_PASSES = (
    *("--canonicalize", "--cse", "--affine-scalrep", "--affine-loop-invariant-code-motion"),
    *("--affine-loop-unroll=unroll-factor=3", "--affine-loop-unroll-jam=unroll-jam-factor=2"),
    *("--affine-loop-interchange", "--affine-loop-tile=tile-size=3", "--affine-loop-unswitch"),
    *("--convert-if-to-select", "--reassociate", "--reload-carried-values"),
    *("--affine-loop-perfection", "--affine-loop-tree-serialization"),
    *("--affine-scalrep=carry-loads", "--affine-loop-unroll --merge-indirect-updates"),
)
_TASK_PASSES = (
    *("--fuse-task", "--memory-access-streaming-fusion", "--fission-task"),
    "--resource-aware-task-optimization=estimation-mode=analytical",
)
_GRAPH_PASSES = (
    *("--fuse-pattern", "--fuse-classes", "--fuse-loop-control", "--transform-to-steer-control"),
    *("--simplify-data-flow", "--iter-merge-pattern"),
)
_STEP_BY_STEP = """--assign-accelerator --lower-affine --convert-scf-to-cf --convert-cf-to-llvm
--lower-arith-to-neura --lower-memref-to-neura --lower-builtin-to-neura --lower-llvm-to-neura
--canonicalize-cast --promote-input-arg-to-const --fold-constant --canonicalize-return
--canonicalize-live-in --leverage-predicated-value --transform-ctrl-to-data-flow --fold-constant"""
_PLAIN_UNITS = "add mul div fadd fmul fdiv logic shift cmp sel type_conv phi grant return constant"
_OPTIONAL_UNITS = ("counter extract_predicate", "vfmul", "fmul_fadd fadd_fadd", "loop_control")


class Case(NamedTuple):
    program: Program
    passes: list[str]
    array: dict[str, Any]
    options: dict[str, Any]

    def save(self, folder: Path) -> None:
        """Writes the source and the array as files that the commands take, and the rest as JSON."""
        folder.mkdir(parents=True, exist_ok=True)
        program = self.program
        (folder / "kernel.c").write_text(program.as_c)
        (folder / f"kernel{program.suffix}").write_text(program.text)
        (folder / "array.yaml").write_text(json.dumps(self.array) + "\n")
        rest = {"passes": self.passes, "options": self.options, "cflags": program.cflags}
        (folder / "case.json").write_text(json.dumps(rest | {"inputs": program.inputs}) + "\n")

    @staticmethod
    def read(folder: Path) -> Case:
        source, rest = max(folder.glob("kernel.*")), json.loads((folder / "case.json").read_text())
        texts = source.read_text(), (folder / "kernel.c").read_text()
        program = Program(source.suffix, *texts, rest["inputs"], rest["cflags"])
        array = json.loads((folder / "array.yaml").read_text())
        return Case(program, rest["passes"], array, rest["options"])


def random_case(choices: Choices) -> Case:
    is_affine = choices.chance(35)
    with choices.part():
        array = _array(choices)
    with choices.part():
        options = choices.pick(({},) * 7 + ({"unroll": 2}, {"unroll": 3}, {"optimize": False}))
    passes = _passes(choices, is_affine)
    return Case((affine_program if is_affine else c_program)(choices), passes, array, options)


def _array(choices: Choices) -> dict[str, Any]:
    if not choices.chance(90):
        return {"per_cgra_defaults": {"ctrl_mem_items": 128}}
    columns, rows = choices.pick(((4, 4), (4, 4), (3, 3), (5, 3), (6, 6), (2, 4)))
    optional = [group for group in _OPTIONAL_UNITS if not choices.chance(20)]
    units = " ".join([_PLAIN_UNITS, "alloca", *optional]).split()
    ports = [(0, y) for y in range(rows)] + [(x, 0) for x in range(1, choices.pick((1, columns)))]
    topology = choices.pick(("mesh", "mesh", "king_mesh", "torus"))
    with_memory = [*units, "mem", "mem_indexed"]
    array: dict[str, Any] = {
        "per_cgra_defaults": {
            "columns": columns,
            "rows": rows,
            "base_topology": topology,
            "ctrl_mem_items": 128,
        },
        "tile_defaults": {"num_registers": choices.pick((32, 16, 64)), "fu_types": units},
        "link_defaults": {"latency": choices.pick((1,) * 7 + (2,))},
        "tile_overrides": [{"tile_x": x, "tile_y": y, "fu_types": with_memory} for x, y in ports],
    }
    return _with_a_quirk(choices, array, units)


def _with_a_quirk(choices: Choices, array: dict[str, Any], units: list[str]) -> dict[str, Any]:
    shape, overrides = array["per_cgra_defaults"], array["tile_overrides"]
    corner = {"tile_x": shape["columns"] - 1, "tile_y": shape["rows"] - 1}
    match choices.pick((None,) * 7 + ("grid", "fusion", "latencies", "hole", "small memory")):
        case "grid":
            array["multi_cgra_defaults"] = {"rows": choices.pick((1, 2)), "columns": 2}
        case "fusion":
            array["fusion"] = {"strategies": [choices.pick(("nonlinear", "default_heterogeneous"))]}
            for x in range(1, shape["columns"]):
                overrides.append({"tile_x": x, "tile_y": 1, "fu_types": [*units, "complex"]})
        case "latencies":
            array["multi_cycle"] = {
                "strategy": choices.pick(("exclusive", "inclusive", "distributed")),
                "latencies": {"load_indexed": 2, "store_indexed": 2, "mul": 3, "fadd": 2},
                "pipelined": choices.pick(([], ["load_indexed", "mul"])),
            }
        case "hole":
            overrides.append(corner | {"existence": False})
        case "small memory":
            shape["ctrl_mem_items"] = 8
    return array


def _passes(choices: Choices, is_affine: bool) -> list[str]:
    passes = [] if is_affine else _FROM_LLVM.split()
    passes += choices.some((85, 70, 50), lambda: choices.pick(_LOOP_PASSES))
    with choices.part():
        way = choices.below(5)
        if way == 0:
            return passes
        if way == 1:
            controls = ["--lower-affine-to-neura"] * choices.chance(25)
            graph = [choices.pick(_GRAPH_PASSES), "--insert-data-mov"]
            return passes + controls + _STEP_BY_STEP.split() + graph
        passes += ["--convert-affine-to-taskflow"]
        passes += choices.some((50, 30), lambda: choices.pick(_TASK_PASSES))
        to_kernels = choices.pick(("--convert-taskflow-to-neura", "--fuse-hyperblocks"))
        return [*passes, "--construct-hyperblock-from-task", to_kernels, "--lower-to-data-flow"]


class Fault(Exception):
    def __init__(self, stage: str, kind: str, detail: str) -> None:
        super().__init__(f"{stage}: {kind}: {detail}")
        self.signature = (stage, kind)
        """Equal for faults that are likely to have one cause."""


def check(case: Case, compiles: bool = True) -> None:
    """Raises a Fault at the first stage that differs from native execution.

    Raises DoesNotFit if the array is too small for the program.
    """
    program = case.program
    expected = native_outcomes(program.as_c, program.inputs)
    stage = "reading"

    def compare(run: Callable[[list[Any]], Outcome]) -> None:
        for args, wanted in zip(program.inputs, expected, strict=True):
            if found := difference(run(args), wanted):
                raise Fault(stage, "wrong result", f"with n, m = {args[:2]}, {found}")

    with TemporaryDirectory() as scratch:
        case.save(folder := Path(scratch))
        ctx = make_context(folder / "array.yaml")
        try:
            source = load(
                ctx, folder / f"kernel{program.suffix}", SourceOptions(cflags=program.cflags)
            )
            module = source.clone()
            compare(lambda args: interpret(module, args, None, _MAX_STEPS))
            for stage in case.passes:
                run_passes(ctx, module, stage)
                verify(module)
                compare(lambda args: interpret(module, args, None, _MAX_STEPS))
            stage = "printing"
            module = parse_module(ctx, print_module(module), "printed.mlir")
            compare(lambda args: interpret(module, args, None, _MAX_STEPS))
            if compiles:
                stage = "compiling"
                api.Module(source, ctx).compile(effort="low", **case.options).save(folder / "build")
                stage = "simulating"
                compiled = load_program(folder / "build")
                compare(lambda args: compiled.simulate(args, _MAX_STEPS))
        except (DoesNotFit, Fault):
            raise
        except Exception as error:
            cause = error.__cause__ or error.__context__ or error
            place = traceback.extract_tb(cause.__traceback__)[-1]
            raise Fault(stage, f"{Path(place.filename).name}:{place.name}", str(error)) from error
