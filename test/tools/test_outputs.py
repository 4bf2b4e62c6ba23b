"""No command loses a file: not an input, not a mode, and not to another writer or a kill."""

import itertools
import json
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from samples import DOT, MAP, POWERS_ARGS, powers

from neura.driver import api, folder
from neura.driver.program import load_program
from neura.support.errors import NeuraError
from neura.support.files import write_text
from neura.support.plugins import LOADED_FILES
from neura.target.architecture import load_array
from neura.tools import cli, opt


def tree(root):
    files = (path for path in Path(root).rglob("*") if path.is_file())
    return {str(path.relative_to(root)): path.read_bytes() for path in files}


def hidden(root):
    return [path.name for path in Path(root).rglob(".*")]


@pytest.fixture(scope="module")
def program():
    return api.parse(powers()).run_passes(MAP).generate()


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, program):
    """Runs a command line in a folder with inputs of each kind, and the compiled folder `out`."""
    monkeypatch.chdir(tmp_path)
    Path("k.mlir").write_text(powers())
    Path("in.json").write_text(json.dumps({"args": POWERS_ARGS}))
    Path("sweep").mkdir()
    for name in ("a.yaml", "plugin.py", "tmp-generated-dfg-k.yaml", "sweep/results.csv"):
        Path(name).write_text("# nothing\n")
    Path("soft").symlink_to("k.mlir")
    Path("dangling").symlink_to("new")
    Path("hard").hardlink_to("in.json")
    program.save("out")
    Path("alias").symlink_to("out")

    def run(line):
        command, *words = line.split()
        return (cli if command == "neura" else opt).main(words), capsys.readouterr().err

    loaded = list(LOADED_FILES)
    yield run
    LOADED_FILES[:] = loaded  # or later sweeps in this process would count plugin.py as theirs


@pytest.mark.parametrize(
    "line",
    [
        "neura interpret k.mlir --input in.json --output k.mlir",
        "neura interpret k.mlir --input in.json -o ./out/../in.json",
        "neura interpret k.mlir --input in.json -o soft",
        "neura interpret soft --input in.json -o k.mlir",
        "neura interpret k.mlir --input in.json -o hard",
        "neura interpret k.mlir --input in.json --architecture-spec a.yaml -o a.yaml",
        "neura interpret k.mlir --input in.json --load-plugin plugin.py -o plugin.py",
        "neura simulate out --input in.json --trace in.json",
        "neura simulate out --input in.json -o out/host.mlir",
        "neura simulate out --input in.json -o out/neura-folder.json",
        "neura simulate alias --input in.json --trace out/kernels/powers.yaml",
        "neura view out -o out/mapped.mlir",
        "neura view out/mapped.mlir -o alias/mapped.mlir",
        "neura compile k.mlir -o k.mlir",
        "neura compile out/mapped.mlir -o out",
        "neura compile k.mlir --architecture-spec out/architecture.yaml -o alias",
        "neura explore k.mlir --input sweep/results.csv -o sweep",
        "neura-opt k.mlir -o k.mlir",
        "neura-opt k.mlir -o soft",
        "neura-opt k.mlir --architecture-spec a.yaml -o a.yaml",
        "neura-opt k.mlir --latency-spec=a.yaml -o a.yaml",
        "neura-opt k.mlir --load-plugin plugin.py -o plugin.py",
        "neura-opt k.mlir --hardware-merge=output=k.mlir",
        "neura-opt k.mlir --architecture-spec a.yaml --init-pattern=output=a.yaml",
        "neura-opt k.mlir --pass-pipeline=builtin.module(iter-merge-pattern{output=soft})",
        "neura-opt k.mlir --architecture-spec tmp-generated-dfg-k.yaml --generate-code",
    ],
)
def test_an_output_that_names_an_input_is_refused(run, line):
    before = tree(".")
    status, error = run(line)
    assert status == 1 and "would replace this file, which is an input" in error
    assert tree(".") == before


def test_a_folder_may_have_the_name_of_a_preset(run, program):
    program.save("ideal4x4")
    Path("dot.mlir").write_text(DOT)
    assert run("neura compile dot.mlir -O0 --architecture-spec ideal4x4 -o ideal4x4") == (0, "")


def test_standard_input_is_an_input(run):
    with open("k.mlir") as source:
        command = [sys.executable, "-m", "neura.tools.opt", "-o", "k.mlir"]
        done = subprocess.run(command, stdin=source, capture_output=True, text=True)
    assert done.stderr.startswith("k.mlir:1:1: error: -o would replace this file")


@pytest.mark.parametrize(
    "line",
    [
        "neura simulate out --input in.json -o new --trace new",
        "neura simulate out --input in.json -o new/cgra.v --testbench new",
        "neura simulate out --input in.json -o new --trace dangling",
        "neura-opt k.mlir --hardware-merge -o hardware_config.json",
        "neura-opt k.mlir --generate-code -o tmp-generated-dfg.dot",
        "neura-opt k.mlir --init-pattern=output=new --iter-merge-pattern=output=new",
    ],
)
def test_two_outputs_that_name_one_file_are_refused(run, line):
    before = tree(".")
    status, error = run(line)
    assert status == 1 and "would both write this file" in error
    assert tree(".") == before


@pytest.mark.parametrize(
    "line",
    [
        "neura simulate out --input in.json -o out/result.json",
        "neura simulate out --input in.json -o /dev/null --trace /dev/null",
        "neura view out -o out/report.html",
        "neura compile k.mlir -O0 -o .",
        "neura-opt out/mapped.mlir --generate-code=output-dir=out -o -",
    ],
)
def test_outputs_beside_the_inputs_are_written(run, line):
    assert run(line) == run(line) == (0, "")
    assert not hidden(".")


@pytest.mark.parametrize("mode", [0o600, 0o444, 0o775])
@pytest.mark.parametrize(
    ("line", "paths"),
    [
        ("neura interpret k.mlir --input in.json -o a.yaml", "a.yaml"),
        ("neura simulate out --input in.json --trace a.yaml", "a.yaml"),
        ("neura-opt k.mlir -o hard", "hard"),
        ("neura-opt out/mapped.mlir -o soft", "k.mlir"),
        ("neura compile k.mlir -O0 -o out", "out/neura-folder.json out/kernels/powers.asm"),
    ],
)
def test_a_replaced_file_keeps_its_mode(run, monkeypatch, line, paths, mode):
    paths, write, modes_while_written = [*map(Path, paths.split())], Path.write_text, []

    def watch(path, *args, **options):
        modes_while_written.append(stat.S_IMODE(path.stat().st_mode))
        return write(path, *args, **options)

    for path in paths:
        path.chmod(mode)
    Path("out").chmod(0o750)
    old = [path.stat().st_ino for path in paths]
    monkeypatch.setattr(Path, "write_text", watch)
    assert run(line) == (0, "") and set(modes_while_written) == {0o600}
    for path, inode in zip(paths, old, strict=True):
        assert path.stat().st_ino != inode and stat.S_IMODE(path.stat().st_mode) == mode
    assert stat.S_IMODE(Path("out").stat().st_mode) == 0o750


def start_writer(name, step=0, stop_signal=0):
    """A process that writes `out` and `file`, and signals itself before its `step`th change."""
    if process := os.fork():
        return process
    steps = itertools.count(1)

    def interrupt(event, _):
        if event in ("os.rename", "os.remove", "os.mkdir") and next(steps) == step:
            os.kill(os.getpid(), stop_signal)

    try:
        files = ("host.mlir", "mapped.mlir", f"kernels/{name}.yaml")
        sys.addaudithook(interrupt)
        folder.write_folder(Path("out"), dict.fromkeys(files, name), name)
        write_text(Path("file"), name)
        os._exit(0)
    finally:
        os._exit(1)


def assert_written_by(*names):
    files = tree("out")
    manifest = json.loads(files.pop(folder.MANIFEST))
    assert manifest["complete"] and sorted(files) == manifest["files"]
    assert manifest["function"] in names and set(files.values()) == {manifest["function"].encode()}
    assert Path("file").read_text() in names and not hidden(".")


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize("stop_signal", [signal.SIGKILL, signal.SIGSTOP])
def test_a_writer_that_is_killed_or_overtaken_at_any_step(
    tmp_path, monkeypatch, exists, stop_signal
):
    for step in range(1, 100):
        (tmp_path / str(step)).mkdir()
        monkeypatch.chdir(tmp_path / str(step))
        if exists:
            os.waitpid(start_writer("old"), 0)
        first = start_writer("first", step, stop_signal)
        if os.waitpid(first, os.WUNTRACED)[1] == 0:
            break
        others = [start_writer("second"), start_writer("third")]
        if stop_signal == signal.SIGSTOP:
            os.kill(first, signal.SIGCONT)
            others.append(first)
        assert {os.waitpid(process, 0)[1] for process in others} == {0}
        assert_written_by("second", "third", *["first"] * (first in others))
    assert 10 < step < 99


def test_a_folder_that_is_replaced_while_it_is_read_is_refused(run, monkeypatch, program):
    monkeypatch.setattr(
        "neura.driver.program.load_array", lambda path: program.save("out") or load_array(path)
    )
    with pytest.raises(NeuraError, match="a compile wrote this folder while it was being read"):
        load_program(Path("out"))


@pytest.mark.parametrize("command", ["", "compile", "explore"])
def test_help_shows_no_value_for_a_switch(capsys, command):
    assert cli.main([*command.split(), "--help"]) == 0
    text = capsys.readouterr().out
    assert "Usage" in text and "bool" not in text.lower()
