"""neura-opt's command line, plugins, and the pages about them."""

import os
import re
import subprocess
import sys

import pytest
from helpers import KERNELS, ROOT

from neura.tools.opt import main
from neura.tools.reference import PAGES
from neura.transforms.stock.cse import Cse

TWICE = """func.func @f(%a: i32) -> i32 {
  %one = arith.constant 1 : i32
  %x = arith.addi %a, %one : i32
  %y = arith.addi %a, %one : i32
  %z = arith.muli %x, %y : i32
  return %z : i32
}
"""
BROKEN = "func.func @g() {\n  %x = arith.nope\n}\n"


@pytest.fixture
def opt(tmp_path, monkeypatch, capsys):
    """Runs neura-opt on a text. Gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*flags, text=TWICE):
        (tmp_path / "in.mlir").write_bytes(text.encode())
        return main(["in.mlir", *flags]), *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    "flags",
    [
        ["--cse"],
        ["-cse", "--cse", "-verify-each=false"],
        ["--pass-pipeline", "builtin.module(func.func(canonicalize, cse))"],
        ["-pass-pipeline=builtin.module(affine-loop-tile{tile-sizes=2,3 tile-size=4},cse)"],
    ],
)
def test_a_good_run_prints_only_ir(opt, flags):
    status, out, err = opt(*flags)
    assert (status, out.count("arith.addi"), err) == (0, 1, "")


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        (["--csee"], "there is no pass or option '--csee'\nnote: did you mean '--cse'?"),
        (
            ["--mlir-timeing"],
            "there is no pass or option '--mlir-timeing'\nnote: did you mean '--mlir-timing'?",
        ),
        (
            ["--sccp"],
            "--sccp is a pass of MLIR that neura-opt lacks\n"
            "note: run it first: mlir-opt --sccp FILE",
        ),
        (["--cse=x=1"], "--cse has no option 'x'\nnote: it takes no options"),
        (
            ["--view-op-graph=max-label-len=x"],
            "the option 'max-label-len' of --view-op-graph takes an integer, not 'x'",
        ),
        (
            ["--view-op-graph=print-attrs=2"],
            "the option 'print-attrs' of --view-op-graph takes true or false, not '2'",
        ),
        (['--cse=a="b'], "cannot read the options 'a=\"b': no closing quotation"),
        (["--pass-pipeline=builtin.module(cse"], "--pass-pipeline is malformed at its end"),
        (["--pass-pipeline=cse)"], "--pass-pipeline is malformed at ')'"),
        (["-o"], "-o needs a value: -o FILE"),
        (["b.mlir"], "there can be one input, not 'in.mlir' and 'b.mlir'"),
    ],
)
def test_bad_command_lines(opt, flags, error):
    status, out, err = opt(*flags)
    assert (status, out) == (1, "") and err.startswith(f"error: {error}")


def test_a_failure_leaves_earlier_output_whole(opt, tmp_path):
    assert opt("-o", "out.mlir") == (0, "", "")
    good = (tmp_path / "out.mlir").read_text()
    assert opt("-o", "out.mlir", text=BROKEN)[0] == 1
    assert (tmp_path / "out.mlir").read_text() == good == opt()[1]


def test_files_from_windows(opt):
    assert opt(text="\ufeff" + TWICE.replace("\n", "\r\n")) == opt()


def test_split_parts_keep_their_lines_and_run_after_an_error(opt):
    status, out, err = opt("--split-input-file", text="// -----\n".join([TWICE, BROKEN, TWICE]))
    assert (status, out.count("func.func @f"), out.count("// -----")) == (1, 2, 2)
    assert err.startswith("in.mlir:10:8: error: unknown op 'arith.nope'")


@pytest.mark.parametrize(
    ("comment", "errors"),
    [
        ("expected-error @+2 {{unknown op}}", []),
        ("expected-error-re @+2 {{op 'arith.{{n.*e}}'}}", []),
        ("nothing", ["in.mlir:3:8: error: unexpected error: unknown op 'arith.nope'"]),
        (
            "expected-error @below {{unknown op}}",
            [
                "in.mlir:3:8: error: unexpected error: unknown op 'arith.nope'",
                'in.mlir:1:4: error: expected error "unknown op" was not produced',
            ],
        ),
    ],
)
def test_verify_diagnostics(opt, comment, errors):
    status, _, err = opt("--verify-diagnostics", text=f"// {comment}\n{BROKEN}")
    assert (status, err.splitlines()) == (int(bool(errors)), errors)


def test_dumps_timing_and_the_graph_go_to_stderr(opt):
    flags = "--cse", "--view-op-graph", "--mlir-print-ir-after-all", "--mlir-timing"
    status, out, err = opt(*flags)
    assert (status, out) == opt("--cse")[:2]
    assert re.findall("IR Dump After (.*?) //", err) == ["Cse (cse)", "ViewOpGraph (view-op-graph)"]
    assert re.findall(r"%\)  (\w+)", err) == [
        "Parser",
        "Cse",
        "ViewOpGraph",
        "Output",
        "Rest",
        "Total",
    ]
    graph = re.search(r"^digraph G \{$.*?^\}$", err, re.S | re.M)[0]
    assert graph.count(" -> v") == 5


def test_text_in_the_graph_stays_text(opt):
    err = opt("--view-op-graph", text='module attributes {"a.\\"]" = "\\\\"} {}')[2]
    assert r'label = "builtin.module : ()\n\na.\"]: \"\\\\\"";' in err


def test_a_pass_that_breaks_the_ir_is_named(opt, monkeypatch):
    def drop_the_constant(self, ctx, module):
        list(module.walk())[2].detach()

    monkeypatch.setattr(Cse, "apply", drop_the_constant)
    status, _, err = opt("--cse", "--canonicalize", "--mlir-print-ir-after-failure")
    assert status == 1 and err.startswith("// -----// IR Dump After Cse Failed (cse) //----- //")
    assert "in.mlir:3:3: error: operand 1 of 'arith.addi' comes from an op that was erased" in err
    assert err.endswith("note: found after --cse\n")


def test_a_pass_that_crashes_gives_one_line(opt, monkeypatch):
    monkeypatch.setattr(Cse, "apply", lambda *_: 1 // 0)
    assert "error: --cse crashed: ZeroDivisionError" in opt("--cse")[2]
    with pytest.raises(ZeroDivisionError):
        opt("--cse", "--traceback")


def test_help_lists_passes_with_their_options(opt):
    assert re.search(
        r"--view-op-graph +Prints.*max-label-len=20 +Where to cut", opt("--help")[1], re.S
    )


def test_a_broken_plugin_is_located(opt, tmp_path):
    (tmp_path / "bad.py").write_text("import os\nos.nothing()\n")
    error = "bad.py:2:1: error: cannot load the plugin 'bad.py': AttributeError"
    assert opt("--load-plugin", "bad.py")[2].startswith(error)


def python(*words, more_path=(), **options):
    path = os.pathsep.join([*map(str, more_path), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-P", *map(str, words)]
    environment = os.environ | {"PYTHONPATH": path.strip(os.pathsep)}
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True, **options
    ).stdout


def test_an_installed_plugin_needs_no_flag(tmp_path):
    (info := tmp_path / "neura_absdiff-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: neura-absdiff\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[neura.plugins]\nabsdiff = absdiff\n")
    plugin = ROOT / "examples" / "plugin"
    source = (plugin / "sad.mlir").read_text()
    out = python(
        "-B",
        "-m",
        "neura.tools.opt",
        "--find-distances",
        more_path=[tmp_path, plugin],
        input=source,
    )
    assert "video.distance" in out


def test_start_up_imports_no_heavy_library():
    flags = [
        str(KERNELS / "fir" / "kernel.ll"),
        "--assign-accelerator",
        "--lower-llvm-to-neura",
        "-o",
        os.devnull,
    ]
    code = f"import sys, neura.tools.opt as opt; assert not opt.main({flags}); print(*sys.modules)"
    heavy = {"numpy", "networkx", "typer", "rich", "jinja2", "pysat", "importlib.metadata"}
    assert not heavy & set(python("-c", code).split())


def test_the_reference_is_current(tmp_path):
    python("-m", "neura.tools.reference", tmp_path)
    for name in PAGES:
        stale = f"docs/{name} is stale; run: python -m neura.tools.reference docs"
        assert (ROOT / "docs" / name).read_text("utf-8") == (tmp_path / name).read_text("utf-8"), (
            stale
        )


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_location_in_a_file_whose_name_is_not_utf8(tmp_path, capsys):
    (path := tmp_path / os.fsdecode(b"caf\xe9.mlir")).write_text(TWICE)
    assert main([str(path), "--mlir-print-debuginfo"]) == 0
    assert 'caf?.mlir":2:3' in capsys.readouterr().out
