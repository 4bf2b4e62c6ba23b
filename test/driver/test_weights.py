"""Weights are data beside the code, and a run's input and output may be NumPy's files."""

import mmap
import shutil

import numpy as np
import pytest

from neura.driver import api
from neura.driver.numpy_files import write_arrays
from neura.support import files
from neura.tools.cli import main

WEIGHTS = np.arange(200, dtype=np.int32) * 7
X = np.arange(200, dtype=np.int32) % 5
SOURCE = f"""
func.func @main(%x: tensor<200xi32> {{neura.name = "x"}}, %k: i32 {{neura.name = "k"}})
    -> tensor<200xi32> {{
  %w = arith.constant dense_resource<w> : tensor<200xi32>
  %y = linalg.map ins(%x, %w : tensor<200xi32>, tensor<200xi32>) outs(%x : tensor<200xi32>)
    (%a: i32, %b: i32) {{
      %scaled = arith.muli %a, %k : i32
      %sum = arith.addi %scaled, %b : i32
      linalg.yield %sum : i32
    }}
  return %y : tensor<200xi32>
}}
{{-# dialect_resources: {{ builtin: {{ w: "0x04000000{WEIGHTS.tobytes().hex()}" }} }} #-}}
"""


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    api.parse(SOURCE).compile(unroll=1).save(folder := tmp_path_factory.mktemp("weights") / "build")
    return folder


@pytest.fixture
def build(compiled, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(compiled, tmp_path / "build")


def test_the_folder_holds_weights_as_bytes_and_a_run_maps_them(build):
    assert (build / "weights.bin").read_bytes().startswith(WEIGHTS.tobytes())
    assert not any("dense<" in (build / name).read_text() for name in ("host.mlir", "mapped.mlir"))
    program = (loaded := api.load_compiled(build)).program
    api.parse(SOURCE.replace("0x0400000000", "0x0400000001")).compile(unroll=1).save(build)
    assert loaded.simulate(X, 2).results[0].tolist() == (2 * X + WEIGHTS).tolist()
    run = program.simulation()
    assert isinstance(run.globals.contents("__constant_0").obj, mmap.mmap)


def test_the_folders_ir_is_read_with_its_weights_and_printed_whole(build):
    text = str(api.load(build / "mapped.mlir"))
    (build / "weights.bin").write_bytes(bytes(799))
    assert api.parse(text).interpret(X, 0).results[0].tolist() == WEIGHTS.tolist()
    with pytest.raises(api.NeuraError, match=r"host\.mlir:2:.* ends at byte 800, and .* has 799"):
        api.load_compiled(build)
    (build / "weights.bin").unlink()
    with pytest.raises(api.NeuraError, match=r"weights\.bin:1:1: error: cannot read the weights"):
        api.load_compiled(build)


def test_weights_have_a_limit_of_their_own(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 1000)
    (source := tmp_path / "model.mlir").write_text(SOURCE)
    assert api.load(source).interpret(X, 0).results[0].tolist() == WEIGHTS.tolist()
    monkeypatch.setattr(files, "MAX_WEIGHT_BYTES", 700)
    with pytest.raises(api.NeuraError, match="the weights are larger than the limit"):
        api.load(source)
    source.write_text("// no weight\n" * 80 + SOURCE)
    with pytest.raises(api.NeuraError, match="the file is larger than the limit"):
        api.load(source)


def test_a_buffer_that_is_given_for_a_result_is_filled():
    outcome = api.parse(SOURCE).interpret(X, 0, np.zeros_like(X))
    assert outcome.results == [] and outcome.args[2].tolist() == WEIGHTS.tolist()
    with pytest.raises(api.NeuraError, match="takes 2 arguments, or 3 with a buffer for each"):
        api.parse(SOURCE).interpret(X)


def test_numpy_files_in_and_out(build):
    np.savez("named.npz", k=3, x=X)
    np.savez("ordered.npz", X, 3)
    assert main(["simulate", "build", "--input", "named.npz", "--output", "y.npy"]) == 0
    assert main(["simulate", "build", "--input", "ordered.npz", "--output", "all.npz"]) == 0
    everything = np.load("all.npz")
    assert np.load("y.npy").tolist() == everything["result_0"].tolist() == list(3 * X + WEIGHTS)
    assert everything["arg_0"].tolist() == X.tolist() and everything["cycles"] >= 200


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": X, "kk": 3}, "the function has no argument 'kk'\nnote: did you mean 'k'?"),
        ({"k": 3}, "the file has no array for x"),
        ({"x": X, "arr_0": X}, "argument 0 is given under two names"),
        ({"x": X[:5], "k": 3}, "argument 0: the shape [5] does not fit memref<200xi32>"),
        ({"x": np.array([{}]), "k": 3}, "cannot read it as NumPy's .npy or .npz: it is no such"),
    ],
)
def test_numpy_files_that_do_not_fit(build, capsys, arrays, message):
    np.savez("in.npz", **arrays)
    assert main(["simulate", "build", "--input", "in.npz"]) == 1
    assert capsys.readouterr().err.startswith(f"in.npz:1:1: error: {message}")


def test_a_sweep_takes_numpy_files_too(build):
    (build / "model.mlir").write_text(SOURCE)
    np.savez("in.npz", X, 3)
    flags = ["--input", "in.npz", "--size", "2x2", "--jobs", "1", "-o", "sweep"]
    assert main(["explore", "build/model.mlir", *flags]) == 0
    assert ",ok," in (build.parent / "sweep" / "results.csv").read_text()


@pytest.mark.parametrize(
    ("type", "dtype", "shape"),
    [("i4", "i1", (2,)), ("i24", "i4", (2,)), ("i128", "O", (2,)), ("vector<3xf32>", "f4", (2, 3))],
)
def test_a_result_of_a_type_that_numpy_lacks(type, dtype, shape):
    memref = f"memref<2x{type}>"
    source = f"func.func @f() -> {memref} {{ %m = memref.alloc() : {memref} return %m : {memref} }}"
    (result,) = api.parse(source).interpret().results
    assert (result.dtype, result.shape) == (dtype, shape)


@pytest.mark.parametrize("shape", ["rows", [[2]], [-1, -2], [2.0], [3]])
def test_the_shape_of_a_pointers_buffer_means_nothing(tmp_path, shape):
    write_arrays(api.Outcome([], [{"type": "i8", "data": [1, 2], "shape": shape}]), tmp_path / "o")
    assert np.load(tmp_path / "o")["arg_0"].tolist() == [1, 2]


def test_flags_in_the_weights_file_are_read_as_in_the_text(tmp_path):
    (tmp_path / "weights.bin").write_bytes(bytes([0, 2]))
    (path := tmp_path / "m.mlir").write_text("""
      memref.global "private" constant @g : memref<2xi1> = dense_resource<k>
      func.func @f() -> i1 {
        %g = memref.get_global @g : memref<2xi1>
        %flag = affine.load %g[1] : memref<2xi1>
        return %flag : i1 }
      {-# external_resources: { neura: { k: "weights.bin:0" } } #-}""")
    module = api.load(path)
    assert module.interpret().results == api.parse(str(module)).interpret().results == [1]
