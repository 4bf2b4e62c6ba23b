"""`neura compile` is a list of registered passes, which users can print, cut short and add to."""

import json
import math
import re
import shlex
from dataclasses import dataclass

import pytest
from helpers import KERNELS, ROOT, assert_same_outcome, source_of
from xdsl.dialects import arith
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from neura.dialects.neura import string_attribute
from neura.driver import api
from neura.support.errors import NeuraError
from neura.tools import cli, opt
from neura.transforms import registry
from neura.transforms.hyperblocks.marks import RECIPE
from neura.transforms.pipelines.compile import add_to_stage
from neura.transforms.pipelines.stages import STAGES
from neura.transforms.registry import flag_name

ARRAY = "ideal4x4"
GEMV = ROOT / "examples" / "gemv.mlir"
NEEDED = {
    *("assign-accelerator", "lower-to-cfg", "lower-memref-to-neura", "lower-llvm-to-neura"),
    *("transform-ctrl-to-data-flow", "map-to-accelerator"),
}
"""The passes without which there is nothing to map, or no mapping."""


def assert_neura_opt_does_the_same(source, options, tmp_path, capsys):
    command = ["compile", str(source), *map(str, options)]
    assert cli.main([*command, "--print-pipeline"]) == 0
    flags = shlex.split(capsys.readouterr().out)
    assert cli.main([*command, "-o", str(tmp_path / "build")]) == 0
    assert opt.main([str(source), *flags, "-o", str(tmp_path / "opt.mlir")]) == 0
    mapped = (tmp_path / "build" / "mapped.mlir").read_bytes()
    assert b"compiled_ii" in mapped and (tmp_path / "opt.mlir").read_bytes() == mapped


@pytest.mark.parametrize("name", sorted(folder.name for folder in KERNELS.iterdir()))
def test_the_printed_pipeline_gives_the_same_bytes(name, tmp_path, capsys):
    options = ["--architecture-spec", ARRAY, "--effort", "low"]
    assert_neura_opt_does_the_same(source_of(name), options, tmp_path, capsys)


@pytest.mark.parametrize(
    "options",
    [
        ["-O0", "--mapping-strategy", "backtrack_mapping"],
        ["--unroll", "3", "--fast-math", "--seed", "5", "--typical-size", "9"],
        ["--skip-pass", "cse,affine-scalrep", "--skip-pass", "reassociate"],
        ["--function", "kernel", "-D", "UNUSED=a b", "--cflags", "-O1 -DALSO"],
        ["--architecture-spec", "a grid.yaml"],
    ],
    ids=lambda options: options[0],
)
def test_the_printed_pipeline_has_every_option(options, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a grid.yaml").write_text("multi_cgra_defaults: {rows: 1, columns: 2}")
    assert_neura_opt_does_the_same(KERNELS / "axpy" / "kernel.c", options, tmp_path, capsys)


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("name", ["spmv_csr", "triangular_solve"])
def test_the_ir_after_each_stage_reads_back_and_runs(name, stage):
    args = json.loads((KERNELS / name / "input.json").read_text())["args"]
    module = api.load(source_of(name))
    stopped = api.parse(str(module.lower(stop_after=stage, effort="low")))
    assert_same_outcome(stopped.interpret(*args), module.interpret(*args))
    assert ("compiled_ii" in str(stopped)) == (stage == "mapping")


@pytest.mark.parametrize("name", sorted({flag_name(f) for flags in STAGES.values() for f in flags}))
def test_without_any_one_pass_the_result_is_right_or_refused(name):
    args = json.loads((KERNELS / "compact" / "input.json").read_text())["args"]
    module = api.load(source_of("compact"))
    assert name not in [step.name for step in module.pipeline(skip=[name])]
    try:
        compiled = module.compile(skip=[name], effort="low", unroll=2)
    except NeuraError as error:
        assert name in NEEDED, error
    else:
        assert_same_outcome(compiled.simulate(*args), module.interpret(*args))


@pytest.mark.parametrize(
    ("options", "error"),
    [
        (["--skip-pass", "csee"], "the pipeline has no pass 'csee'\nnote: did you mean 'cse'?"),
        (["--stop-after", "x"], "the pipeline has no stage 'x'\nnote: they are: source, loops"),
        (["--mlir-print-ir-after", "csee"], "there is no pass or option '--csee'"),
        (["--mapping-strategy", "exakt"], "unknown mapping strategy 'exakt'"),
        (["--stop-after", "loops", "--check"], "--check needs instructions"),
    ],
)
def test_a_wrong_name_is_refused(options, error, capsys):
    assert cli.main(["compile", str(GEMV), *options]) == 1
    assert error in capsys.readouterr().err


def test_the_command_shows_the_ir_and_the_time_of_passes(capsys):
    flags = "--stop-after=tasks --mlir-print-ir-before=fuse-task --mlir-print-ir-after-all"
    assert cli.main(["compile", str(GEMV), *flags.split(), "--mlir-timing"]) == 0
    out, err = capsys.readouterr()
    assert "taskflow.task" in out and "IR Dump" not in out
    assert err.count("IR Dump Before") == 1
    assert err.count("IR Dump After") == len(api.load(GEMV).pipeline(stop_after="tasks"))
    assert "%)  ConvertAffineToTaskflowPass" in err


@pytest.fixture
def register(monkeypatch):
    """Registers a pass, and lets it be added to the stages, for one test."""
    monkeypatch.setattr(registry, "_REGISTERED", {})
    for stage, flags in STAGES.items():
        monkeypatch.setitem(STAGES, stage, list(flags))
    return registry.register_pass


def copies_of_the_body(module):
    lowered = module.lower(skip=["affine-loop-block"])  # so that trials alone pick the factors
    (recipe,) = {string_attribute(op, RECIPE) for op in lowered.ir.walk()} - {None}
    return math.prod(map(int, re.findall(r"(?:by|x) (\d+)", recipe)))


def test_the_search_sees_a_pass_that_is_added_after_it(register):
    @register
    @dataclass(frozen=True)
    class Harden(ModulePass):
        """Makes each product cost six more ops, and checks that it is given a whole module."""

        name = "harden"

        def apply(self, ctx, op):
            op.verify()
            for product in [inner for inner in op.walk() if isinstance(inner, arith.MuliOp)]:
                for _ in range(6):
                    twice = arith.XOrIOp(product.lhs, product.rhs)
                    Rewriter.insert_op(twice, InsertPoint.before(product))
                    product.operands[0] = twice.result

    module = api.load(GEMV)
    before = copies_of_the_body(module)
    add_to_stage("kernels", "harden", after="outline-kernels")
    assert STAGES["kernels"][:2] == ["outline-kernels", "harden"]
    assert copies_of_the_body(module) < before


def test_a_pass_that_breaks_the_ir_is_named(register):
    @register
    @dataclass(frozen=True)
    class Break(ModulePass):
        name = "break"

        def apply(self, ctx, op):
            next(inner for inner in op.walk() if inner.name == "affine.yield").detach()

    add_to_stage("source", "break", before="select-function")
    with pytest.raises(NeuraError, match="found after --break"):
        api.load(GEMV).compile()


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"stage": "loop"}, "no stage 'loop'"),
        ({"stage": "tasks", "before": "cse"}, "no pass in its stage 'tasks' named 'cse'"),
        ({"stage": "loops", "before": "cse", "after": "cse"}, "not both"),
    ],
)
def test_a_wrong_place_for_a_pass_is_refused(register, arguments, error):
    with pytest.raises(NeuraError, match=error):
        add_to_stage(arguments.pop("stage"), "cse", **arguments)
