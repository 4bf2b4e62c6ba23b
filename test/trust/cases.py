"""A program, an array and a way to compile the one for the other; and the check of all three."""

from __future__ import annotations

import json
import re
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from engines import on_both_engines
from xdsl.dialects.builtin import ModuleOp

from neura.dialects.context import make_context
from neura.dialects.parser import parse_module
from neura.dialects.printer import print_module
from neura.dialects.verifier import verify
from neura.driver import api
from neura.driver.program import load_program
from neura.execution.data import Input, Outcome
from neura.execution.interpreter import interpret
from neura.frontend.load import SourceOptions, load
from neura.mapping.graph import DoesNotFit
from neura.support.errors import NeuraError
from neura.transforms.manager import run_passes
from trust.affine_hazards import AFFINE_HAZARDS
from trust.affine_programs import affine_program
from trust.c_hazards import C_HAZARDS
from trust.c_programs import c_program
from trust.choices import Choices
from trust.effects import TRUST, spelled_out
from trust.limits import add_limits
from trust.memories import add_memory
from trust.oracle import expected_of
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
_STEP_BY_STEP = """--lower-memref-views --assign-accelerator --lower-affine
--convert-scf-to-cf --convert-cf-to-llvm
--lower-arith-to-neura --lower-memref-to-neura --lower-builtin-to-neura --lower-llvm-to-neura
--canonicalize-cast --promote-input-arg-to-const --fold-constant --canonicalize-return
--canonicalize-live-in --leverage-predicated-value --transform-ctrl-to-data-flow --fold-constant"""
_TO_GRAPHS = [
    f"--convert-affine-to-taskflow --construct-hyperblock-from-task {way} --lower-to-data-flow"
    for way in ("--fuse-hyperblocks", "--convert-taskflow-to-neura")
]
_PLAIN_UNITS = "add mul div fadd fmul fdiv logic shift cmp sel type_conv phi grant return constant"
_OPTIONAL_UNITS = ("counter extract_predicate", "vfmul", "fmul_fadd fadd_fadd", "loop_control")

_AFFINE_KINDS = ("affine", *AFFINE_HAZARDS, "memref overlap", "foreign layout", "no tokens")
KINDS = ("c", *C_HAZARDS, "static kernel", "restrict overlap", "foreign target", *_AFFINE_KINDS)
_MUST_REFUSE = ("foreign target", "foreign layout")
_REFUSALS = {
    **dict.fromkeys(_MUST_REFUSE, "must be 64-bit and little-endian"),
    **dict.fromkeys(("restrict overlap", "memref overlap"), r"overlap, which a \w+ argument"),
    "no tokens": "the schedule breaks memory order",
}
"""The error with which a kind of case may be refused. Any other error is a fault."""
_WIDE_KINDS = ("wrapping", "wrapping indices", "bit vectors", "exact math", "inexact math")
_WIDE_DATA = re.compile(r"\b(double|long) ?\*|\(double\)|\bf64 \*\)|vectorize")
_ORDER = re.compile(r".*neura\.order.*\n| \{order_checksum = \d+ : i64\}")


class Case(NamedTuple):
    program: Program
    passes: list[str]
    array: dict[str, Any]
    options: dict[str, Any]
    kind: str

    @property
    def has_wide_data(self) -> bool:
        """Whether an array with 32-bit words may refuse the program."""
        text = f"{self.program.text} {self.program.cflags}"
        return self.kind in _WIDE_KINDS or bool(_WIDE_DATA.search(text))

    def save(self, folder: Path) -> None:
        """Writes the source and the array as files that the commands take, and the rest as JSON."""
        folder.mkdir(parents=True, exist_ok=True)
        program = self.program
        (folder / f"kernel{program.suffix}").write_text(program.text)
        if program.as_c != program.text:
            (folder / "native.c").write_text(program.as_c)
        (folder / "array.yaml").write_text(json.dumps(self.array) + "\n")
        rest = {"passes": self.passes, "options": self.options, "cflags": program.cflags}
        rest |= {"kind": self.kind, "globals": program.globals, "inputs": program.inputs}
        (folder / "case.json").write_text(json.dumps(rest) + "\n")

    @staticmethod
    def read(folder: Path) -> Case:
        source, rest = max(folder.glob("kernel.*")), json.loads((folder / "case.json").read_text())
        texts = source.read_text(), max([source, *folder.glob("native.c")]).read_text()
        program = Program(source.suffix, *texts, rest["inputs"], rest["cflags"], rest["globals"])
        array = json.loads((folder / "array.yaml").read_text())
        return Case(program, rest["passes"], array, rest["options"], rest["kind"])


def random_case(choices: Choices, kind: str | None = None, word_bits: int | None = None) -> Case:
    kind = kind or choices.pick(("c",) * 6 + ("affine",) * 3 + KINDS)
    is_affine = kind in _AFFINE_KINDS
    with choices.part():
        array = _array(choices)
        if (word_bits := word_bits or choices.pick((64, 64, 32))) < 64:
            array["per_cgra_defaults"]["word_bits"] = word_bits
    with choices.part():
        options = choices.pick(({},) * 7 + ({"unroll": 2}, {"unroll": 3}, {"optimize": False}))
    passes = _passes(choices, is_affine)
    if kind in C_HAZARDS and C_HAZARDS[kind].is_costly:
        options = {name: value for name, value in options.items() if name != "unroll"}
    if kind == "effects":  # only the loop passes can be given ops that have no lowering
        passes = ["--affine-scalrep", *(flag for flag in passes if flag in _LOOP_PASSES)]
    if kind == "no tokens":
        passes = [*(flag for flag in passes if flag in _LOOP_PASSES), choices.pick(_TO_GRAPHS)]
        array.pop("multi_cgra_defaults", None)
    program = affine_program(choices, kind) if is_affine else c_program(choices, kind, word_bits)
    add_memory(choices, array)
    add_limits(choices, array)
    return Case(program, passes, array, options, kind)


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
        passes += ["--lower-memref-views"] * is_affine + ["--convert-affine-to-taskflow"]
        passes += choices.some((50, 30), lambda: choices.pick(_TASK_PASSES))
        to_kernels = choices.pick(("--convert-taskflow-to-neura", "--fuse-hyperblocks"))
        return [*passes, "--construct-hyperblock-from-task", to_kernels, "--lower-to-data-flow"]


class Fault(Exception):
    def __init__(self, stage: str, kind: str, detail: str) -> None:
        super().__init__(f"{stage}: {kind}: {detail}")
        self.signature = (stage, kind)
        """Equal for faults that are likely to have one cause."""


def check(case: Case, compiles: bool = True) -> str:
    """Says "right" or "refused", or raises a Fault at the first stage that is neither.

    Raises DoesNotFit if the array is too small for the program.
    """
    program, expected = case.program, expected_of(case.program)
    stage, verdict = "reading", "right"

    def is_fair(error: Exception) -> bool:
        if case.has_wide_data and "'word_bits'" in str(error):
            return True
        return case.kind in _REFUSALS and bool(re.search(_REFUSALS[case.kind], str(error)))

    def compare(run: Callable[[Input], Outcome]) -> None:
        nonlocal verdict
        for args, wanted in zip(program.inputs, expected, strict=True):
            try:
                found = wanted.difference(run(Input(args, program.globals)))
                found = f"{wanted.failed_check} did not fail" if wanted.failed_check else found
            except NeuraError as error:
                if is_fair(error):
                    verdict = "refused"
                elif not (
                    wanted.failed_check and re.search(rf"{wanted.failed_check}\b", str(error))
                ):
                    raise
                continue
            if found:
                raise Fault(stage, "wrong result", f"with n, m = {args[:2]}, {found}")

    def compare_interpreted(module: ModuleOp) -> None:
        runnable = spelled_out(module) if case.kind == "effects" else module
        compare(lambda input: interpret(runnable, input, None, _MAX_STEPS))

    with TemporaryDirectory() as scratch:
        case.save(folder := Path(scratch))
        ctx = make_context(folder / "array.yaml")
        ctx.load_dialect(TRUST)
        try:
            source = load(
                ctx, folder / f"kernel{program.suffix}", SourceOptions(cflags=program.cflags)
            )
            if case.kind in _MUST_REFUSE:
                raise Fault(stage, "not refused", case.kind)
            compare_interpreted(module := source.clone())
            for stage in case.passes:
                run_passes(ctx, module, stage)
                verify(module)
                compare_interpreted(module)
            stage = "printing"
            compare_interpreted(parse_module(ctx, text := print_module(module), "printed.mlir"))
            if not compiles:
                return verdict
            stage = "compiling"
            if case.kind == "no tokens":
                graph = api.Module(parse_module(ctx, _ORDER.sub("", text), "graph.mlir"), ctx)
                compiled = graph.run_passes("--insert-data-mov --map-to-accelerator").generate()
            else:
                whole = api.Module(spelled_out(source), ctx)
                compiled = whole.compile(effort="low", **case.options)
            compiled.save(folder / "build")
            stage = "simulating"
            loaded = load_program(folder / "build")
            make = partial(loaded.simulation, _MAX_STEPS)
            compare(lambda input: on_both_engines(make, input, loaded.function))
        except (DoesNotFit, Fault):
            raise
        except Exception as error:
            if is_fair(error):
                return "refused"
            cause = error.__cause__ or error.__context__ or error
            place = traceback.extract_tb(cause.__traceback__)[-1]
            raise Fault(stage, f"{Path(place.filename).name}:{place.name}", str(error)) from error
    return verdict
