"""Globals in inputs and outputs, and their limit."""

import json
import re

import numpy as np
import pytest
from helpers import buffer
from llvm_helpers import file

from neura.driver import api
from neura.execution.data import Input, read_input
from neura.execution.interpreter import interpret
from neura.support.errors import NeuraError

DOUBLING = """%s int sample[4], doubled[4];
void kernel(void) { for (int i = 0; i < 4; i++) doubled[i] = 2 * sample[i]; }"""
MEMREFS = """memref.global "private" @sample : memref<4xi32> %s
memref.global "private" @doubled : memref<4xi32> = dense<0>
func.func @kernel() {
  %%a = memref.get_global @sample : memref<4xi32>
  %%b = memref.get_global @doubled : memref<4xi32>
  affine.for %%i = 0 to 4 {
    %%x = affine.load %%a[%%i] : memref<4xi32>
    %%y = arith.addi %%x, %%x : i32
    affine.store %%y, %%b[%%i] : memref<4xi32>
  }
  return
}"""
SAMPLE = {"sample": buffer("i32", [35, 78, -59, 48])}


def written(folder, text, suffix, args=(), given=None):
    """The globals of the output file, on which the source and its compiled folder agree."""
    module, input = api.load(file(folder, text, suffix)), Input(args, given or {})
    module.compile().save(folder / "build")
    outcomes = (
        interpret(module.ir, input),
        api.load_compiled(folder / "build").program.simulate(input),
    )
    first, second = (json.loads(outcome.to_json()).get("globals") for outcome in outcomes)
    assert first == second
    return first


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        (DOUBLING % "", ".c"),
        (DOUBLING % "static", ".c"),
        (DOUBLING % "static", ".cpp"),
        (DOUBLING.replace("%s int sample[4],", "extern const int sample[]; int"), ".c"),
        (DOUBLING.replace("%s int", "namespace { int").replace("4];\n", "4]; }\n"), ".cpp"),
        (MEMREFS % "= dense<7>", ".mlir"),
        (MEMREFS % "", ".mlir"),
    ],
    ids=["plain", "static", "static in C++", "extern", "anonymous", "memref", "extern memref"],
)
def test_an_input_sets_globals_and_the_output_has_the_written_ones(tmp_path, text, suffix):
    wanted = {"doubled": buffer("i32", [70, 156, -118, 96])}
    assert written(tmp_path, text, suffix, given=SAMPLE) == wanted


def test_names_in_namespaces_and_functions(tmp_path):
    text = """namespace dsp { int gain = 1, total; } int calls = 9;
    void kernel(int x) { static int last, calls; dsp::total = dsp::gain * x + last + ::calls;
    last = x; calls++; }"""
    given = {"gain": buffer("i32", [3]), "last": buffer("i32", [100])}
    assert written(tmp_path, text, ".cpp", [5], given) == {
        "dsp::total": buffer("i32", [124]),
        "last": buffer("i32", [5]),
        "kernel::calls": buffer("i32", [1]),
    }


def test_the_type_is_that_of_the_elements_or_else_bytes(tmp_path):
    text = """struct { float x, y[2]; } same; struct { char c; short s; } mixed; int skipped, read;
    __attribute__((noinline)) static void set(float *to, int *from) { *to = *from; }
    void kernel(int n) { set(&same.y[1], &read); mixed.s = 258; if (n) skipped = 1; }"""
    assert written(tmp_path, text, ".c", [0], {"read": buffer("i32", [2])}) == {
        "mixed": buffer("i8", [0, 0, 2, 1]),
        "same": buffer("f32", [0, 0, 2]),
        "skipped": buffer("i32", [0]),
    }


def test_an_input_applies_after_constructors(tmp_path):
    text = """int a, b; __attribute__((constructor)) static void start(void) { a = 1; b = a + 1; }
    int sum; void kernel(void) { sum = 10 * a + b; }"""
    given = {"a": buffer("i32", [7])}
    assert written(tmp_path, text, ".c", [], given) == {"sum": buffer("i32", [72])}


def test_the_python_api(tmp_path):
    module, sample = api.load(file(tmp_path, DOUBLING % "", ".c")), np.arange(4, dtype=np.int32)
    for run in (module.interpret, module.compile().simulate):
        np.testing.assert_equal(run(globals={"sample": sample}).globals, {"doubled": 2 * sample})


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("tabel", buffer("i32", [1, 2]), "no global 'tabel'\nnote: did you mean 'table'?"),
        ("fixed", buffer("i32", [1, 2]), "may be folded into the code"),
        ("shrunk", buffer("i8", [1]), "may be folded into the code"),
        ("table", buffer("i32", [1]), "it has 2 values of type i32, not 1 of type i32"),
        ("table", buffer("f32", [1, 2]), "it holds values of type i32, not f32"),
        ("table", [1, 2], 'it needs an object with "type" and "data"'),
        ("cursor", buffer("i64", [0]), "it holds pointers"),
    ],
)
def test_what_cannot_be_set_is_refused(tmp_path, name, value, message):
    text = """@table = global [2 x i32] zeroinitializer
    @fixed = internal constant [2 x i32] [i32 1, i32 2]
    @shrunk = internal global i1 false
    @cursor = global ptr null
    define void @kernel() { ret void }"""
    with pytest.raises(NeuraError, match=re.escape(message)):
        interpret(api.load(file(tmp_path, text)).ir, Input([], {name: value}))


def test_a_misspelt_key_is_not_passed_over(tmp_path):
    with pytest.raises(NeuraError, match="did you mean 'globals'"):
        read_input(file(tmp_path, '{"args": [], "global": {}}', ".json"))


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        ("int big[100000000]; int kernel(int i) { return big[i]; }", ".c"),
        (
            """@big = global [400000000 x i8] zeroinitializer
            define i8 @kernel(i32 %i) { %x = load i8, ptr @big
            ret i8 %x }""",
            ".ll",
        ),
        (
            """memref.global @big : memref<100000000xi32> = uninitialized
            func.func @kernel(%i: index) -> i32 {
              %big = memref.get_global @big : memref<100000000xi32>
              %x = memref.load %big[%i] : memref<100000000xi32>
              return %x : i32
            }""",
            ".mlir",
        ),
    ],
    ids=["C", "LLVM IR", "MLIR"],
)
def test_a_zeroed_global_counts_against_its_limit(tmp_path, text, suffix):
    module = api.load(file(tmp_path, text, suffix))
    for action in (module.compile, lambda: module.interpret(0)):
        with pytest.raises(NeuraError, match="'big' has 400000000 bytes; the limit is 256 MiB"):
            action()


def test_a_large_global_of_the_test_bench_is_no_obstacle(tmp_path):
    text = "int big[100000000], x; void kernel(void) { x = 1; } int main() { return big[x]; }"
    assert written(tmp_path, text, ".c") == {"x": buffer("i32", [1])}
