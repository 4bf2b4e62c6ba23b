"""The `neura` command: interpret, simulate and view."""

import json
from xml.etree import ElementTree

import pytest
from samples import MAP, POWERS_ARGS, POWERS_OF_3, powers

from neura.driver import api
from neura.tools.cli import main


@pytest.fixture
def neura(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder with a source, its input, and the compiled program `out`."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.mlir").write_text(powers())
    (tmp_path / "in.json").write_text(json.dumps({"args": POWERS_ARGS}))
    api.load("k.mlir").run_passes(MAP).generate().save("out")
    return lambda line: (main(line.split()), *capsys.readouterr())


@pytest.mark.parametrize(
    "line",
    [
        "interpret k.mlir",
        "interpret out/mapped.mlir",
        "simulate out",
        "simulate out --engine native",
    ],
)
def test_each_way_of_running_gives_the_same_output(neura, tmp_path, line):
    assert neura(f"{line} --input in.json --output got.json") == (0, "", "")
    got = json.loads((tmp_path / "got.json").read_text())
    assert got["args"][0]["data"] == POWERS_OF_3
    assert ("cycles" in got) == line.startswith("simulate")
    assert json.loads(neura(f"{line} --input in.json")[1]) == got


def test_a_run_past_max_cycles_keeps_the_earlier_output_and_writes_its_trace(neura, tmp_path):
    (tmp_path / "got.json").write_text("earlier")
    status, _, error = neura(
        "simulate out --input in.json -o got.json --max-cycles 15 --trace t.vcd"
    )
    assert status == 1 and error.startswith("k.mlir:") and "at out/kernels/powers.yaml:" in error
    assert "on tile" in error and "the run is past its limit of 15 cycles" in error
    assert (tmp_path / "got.json").read_text() == "earlier"
    assert "$enddefinitions" in (tmp_path / "t.vcd").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("interpret k.mlir", "k.mlir:1:1: error: no function runs without arguments"),
        ("interpret k.mlir --input short.json", "short.json:1:1: error: the function takes 2"),
        ("interpret k.mlir --input in.json --max-steps 9", "past its limit of 9 steps"),
        ("interpret out/host.mlir --input in.json", "use 'neura simulate'"),
        ("interpret absent.mlir", "absent.mlir:1:1: error: cannot read the file"),
        ("simulate out", "note: give the arguments with --input"),
        ("simulate .", "this is not a compiled folder"),
        ("view k.mlir", "the file has no mapped function or kernel"),
        ("view out -o a.pdf", "a.pdf:1:1: error: 'neura view' writes HTML or SVG, not .pdf"),
        ("view out --picture graph", "choose a picture for a .svg file"),
        ("view out -o a.svg --picture graf", "did you mean 'graph'"),
        ("view out --function other", "there is no function named 'other'"),
        ("view out -o a.svg --picture timeline --kernel other", "the report has no kernel 'other'"),
        ("view out -o a.svg --kernel other", "the report has no kernel 'other'"),
    ],
)
def test_errors(neura, tmp_path, line, message):
    (tmp_path / "short.json").write_text('{"args": [1]}')
    status, output, error = neura(line)
    assert (status, output) == (1, "") and message in error


@pytest.mark.parametrize("mapped", ["out", "out/mapped.mlir"])
def test_view(neura, tmp_path, mapped):
    assert neura(f"view {mapped} -o page.html --input in.json") == (0, "", "")
    assert "Simulated." in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("picture", "text"),
    [
        ("slots", "slot 2"),
        ("graph", "t=0"),
        ("tiles", "tiles: "),
        ("links", "links: "),
        ("registers", "registers: "),
        ("timeline", "CGRA 0"),
    ],
)
def test_view_writes_a_picture(neura, tmp_path, picture, text):
    assert neura(f"view out -o figure.svg --picture {picture}") == (0, "", "")
    root = ElementTree.parse(tmp_path / "figure.svg").getroot()
    assert root.tag == "{http://www.w3.org/2000/svg}svg" and root.find("{*}style") is not None
    assert any(each.text.startswith(text) for each in root.iterfind(".//{*}text"))


def test_view_finds_the_array_of_a_mapping_or_refuses(neura, tmp_path):
    units = "add, mul, counter"
    (tmp_path / "one-port.yaml").write_text(
        f"tile_defaults: {{fu_types: [{units}]}}\n"
        f"tile_overrides: [{{tile_x: 0, tile_y: 0, fu_types: [{units}, mem_indexed]}}]"
    )
    api.load("k.mlir", array="one-port.yaml").run_passes(MAP).generate().save("port")
    assert neura("view port/mapped.mlir")[0] == 0
    page = (tmp_path / "report.html").read_text()
    assert "ResMII 2: 2 ops share 1 tiles" in page and "k.mlir:8" in page
    (tmp_path / "port/mapped.mlir").rename("moved.mlir")
    status, _, error = neura("view moved.mlir")
    assert status == 1 and "res_mii 2, where the default array gives 1" in error
    assert neura("view moved.mlir --architecture-spec one-port.yaml")[0] == 0


def test_version(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out.startswith("neura ")


def test_shell_completion(monkeypatch, capsys):
    environment = {"_NEURA_COMPLETE": "complete_bash", "COMP_WORDS": "neura sim", "COMP_CWORD": "1"}
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert main([]) == 0
    assert capsys.readouterr().out.split() == ["simulate"]


def test_a_crash_is_one_line_unless_a_traceback_is_asked_for(neura, monkeypatch):
    monkeypatch.setattr(api, "load", lambda *_, **__: 1 // 0)
    status, _, error = neura("interpret k.mlir")
    assert status == 1 and error.startswith("error: neura crashed: ZeroDivisionError")
    with pytest.raises(ZeroDivisionError):
        neura("--traceback interpret k.mlir")


@pytest.mark.parametrize(
    ("name", "line"), [("k.mlir", "%a = arith.addi %b, %b : i32"), ("k.ll", "%a = add i32 %b, %b")]
)
def test_too_many_ops_are_refused_before_they_are_parsed(tmp_path, capsys, name, line):
    (tmp_path / name).write_text(f"{line}\n" * 200_001)
    assert main(["interpret", str(tmp_path / name)]) == 1
    assert "200001:1: error: the file has more than the limit of" in capsys.readouterr().err
