"""Input files, outcomes, their comparison, and generated arguments."""

import json
import math
import re

import pytest
from helpers import buffer, run, source_of, transform

from neura.execution.comparison import difference
from neura.execution.data import Outcome, read_input
from neura.execution.interpreter import interpret
from neura.execution.sampling import sample_input
from neura.support.errors import NeuraError

TAKES = "func.func @f(%a: {}) {{\n return\n}}"


def test_a_view_shares_memory_and_the_input_stays_unchanged():
    source = """llvm.func @f(%p: !llvm.ptr, %q: !llvm.ptr, %x: i8) {
      llvm.store %x, %p : i8, !llvm.ptr
      llvm.return
    }"""
    args = [{"view_of": 1, "offset": 1}, buffer("i8", [255, 2, 3.0]), 200]
    outcome = json.loads(run(source, args).to_json())
    assert outcome == {"results": [], "args": [args[0], buffer("i8", [-1, -56, 3]), 200]}
    assert args[1]["data"] == [255, 2, 3]


@pytest.mark.parametrize(
    ("type", "arg", "message"),
    [
        ("i8", 256, "256 is not a value of type i8"),
        ("i32", 1.5, "1.5 is not a value of type i32"),
        ("f32", "x", "'x' is not a value of type f32"),
        ("memref<2xi32>", 3, 'needs an object with "type" and "data", not 3'),
        (
            "memref<2xi32>",
            buffer("u8", []),
            "must be one of i8, i16, i32, i64, f16, bf16, f32, f64, not 'u8'",
        ),
        ("memref<2xi32>", buffer("f32", [1, 2]), "memref<2xi32> cannot hold data of type f32"),
        ("memref<2xi32>", buffer("i32", [1]), "the shape [2] has 2 elements, not 1"),
        ("memref<2xi32>", buffer("i32", [1], [1]), "the shape [1] does not fit memref<2xi32>"),
        ("memref<?x?xi32>", buffer("i32", [1]), 'needs a "shape"'),
        ("memref<2xi32>", buffer("i32", [[1], [2]]), "[1] is not a value of type i32"),
        ("!llvm.ptr", {"type": "i8", "dat": []}, "unknown key 'dat'"),
        ("!llvm.ptr", {"type": "i8"}, 'the key "data" is missing'),
        ("!llvm.ptr", {"view_of": 0}, '"view_of" must name an argument with data, not 0'),
    ],
)
def test_arguments_that_do_not_fit(type, arg, message):
    with pytest.raises(NeuraError, match=f"argument 0: .*{re.escape(message)}"):
        run(TAKES.format(type), [arg])


def test_the_number_of_arguments():
    with pytest.raises(NeuraError, match="the function takes 1 arguments, not 0"):
        run(TAKES.format("i32"), [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"args":\n [1 2]}', "in.json:2:5: error: the file is not JSON"),
        ("[1]", 'must be an object with a list "args"'),
        ("[" * 100_000, "nests too deeply"),
    ],
    ids=["syntax", "form", "depth"],
)
def test_bad_input_files(tmp_path, text, message):
    (path := tmp_path / "in.json").write_text(text)
    with pytest.raises(NeuraError, match=re.escape(message)):
        read_input(path)


def test_differences():
    def of(got, wanted, tolerance=0.0):
        return difference(*(Outcome([], [buffer("f64", x)]) for x in (got, wanted)), tolerance)

    assert of([math.nan, 1.0], [math.nan, 1.0]) is None
    assert of([0.0], [-0.0]) == "argument 0[0] is 0.0, not -0.0"
    assert of([1.0, 2.00001], [1.0, 2.0]) == "argument 0[1] is 2.00001, not 2.0"
    assert of([1.0, 2.00001], [1.0, 2.0], 1e-4) is None
    assert of([1.0], [1.0, 2.0]) == "argument 0 has 1 values, not 2"


@pytest.mark.parametrize(
    "name", ["spmv_csr", "guarded_divide", "struct_fields", "fill_and_copy", "sibling_loops"]
)
def test_generated_arguments_run_and_make_a_difference(name):
    module = transform(source_of(name))
    args = sample_input(module)
    outcome = interpret(module, args)
    assert outcome.args != args.args or any(outcome.results)
    assert args == sample_input(module) != sample_input(module, seed=1)


def test_a_pointer_gets_the_type_and_size_that_the_function_reads():
    first, second = sample_input(transform(source_of("fir"))).args
    assert (first["type"], len(first["data"]), len(second["data"])) == ("i32", 512, 512)


def test_arguments_that_cannot_be_generated():
    source = """llvm.func @f(%p: !llvm.ptr) -> !llvm.ptr {
      %q = llvm.load %p : !llvm.ptr -> !llvm.ptr
      llvm.return %q : !llvm.ptr
    }"""
    with pytest.raises(NeuraError, match=r"(?s)give one with --input.*cannot hold pointers"):
        sample_input(transform(source))
