"""What the reader cannot give a meaning is an error, unless its function is not used."""

import pytest
from helpers import buffer, transform

from neura.dialects.context import make_context
from neura.dialects.functions import functions_of
from neura.dialects.parser import parse_program
from neura.dialects.printer import print_module
from neura.driver import api
from neura.execution.interpreter import interpret
from neura.support.errors import NeuraError

KERNEL = "func.func @kernel(%x: i32) -> i32 { return %x : i32 }\n"
REFUSED = {
    "%r = arith.truncf %f downward : f64 to f32": "can only round to_nearest_even",
    '%r = "arith.truncf"(%f) <{roundingmode = 3 : i32}> : (f64) -> f32': "can only round",
    "%r = arith.truncf %f {roundingmode = 2 : i32} : f64 to f32": "can only round",
    "%r = memref.alloc() : memref<8xi8, affine_map<(i) -> (i floordiv 4, i mod 4)>>": "a layout",
    "%r = memref.alloc()[%n] : memref<8xi8, strided<[?]>>": "must be static",
    "%r = memref.alloca() : memref<8xi8, strided<[-1], offset: 7>>": "not negative",
    "%r = memref.get_global @g : memref<8xi8, strided<[2]>>": "the plain layout",
    "%r = memref.alloc() : memref<2xmemref<?xi8>>": "only the address",
    '%r = tensor.empty() : tensor<4xf32, "packed">': "an encoding",
    "%r = tensor.empty() : tensor<4xf32, #sparse>": "'sparse_tensor.encoding' is not registered",
    "linalg.conv_1d {strides = dense<1> : tensor<1xi64>} ins(%m, %m : memref<4xi32>, memref<4xi32>)"
    " outs(%m : memref<4xi32>)": "has no setting 'strides'",
    "%r = ub.poison : vector<[4]xf32>": "scalable",
    "%r = ub.poison : !async.token": "'async.token' is not registered",
    "memref.dma_start %m[%n], %m[%n], %n, %m[%n], %n, %n"
    " : memref<4xi32>, memref<4xi32>, memref<4xi32>": "with a stride",
    'vector.print str "} func.func @kernel( {" // }': "unknown op 'vector.print'",
    'scf.for %i = %n to %n step %n { "a.b"() ({ ^a: "a.c"() : () -> () }) : () -> () }': "'a.b'",
    "cf.br ^next\n^next: %r = gpu.thread_id x": "unknown op 'gpu.thread_id'",
}
ALIAS = "#sparse = #sparse_tensor.encoding<{ map = (d0) -> (d0 : compressed) }>\n"


def other(body, name="other"):
    return f"func.func @{name}(%f: f64, %n: index, %m: memref<4xi32>) {{\n{body}\nreturn\n}}\n"


def read(text, function=None):
    return parse_program(make_context(), text, "test.mlir", function)


@pytest.mark.parametrize("body", REFUSED)
def test_is_refused_where_it_is_used(body):
    with pytest.raises(NeuraError, match=REFUSED[body]) as raised:
        read(ALIAS + other(body) + KERNEL, "other")
    assert raised.value.location.line == (1 if "#sparse" in body else 3 + body.count("\n"))


@pytest.mark.parametrize("shape", ["{}{}", "{1}{0}", "module {{ {}{} }}", "module {{ {1}{0} }}"])
@pytest.mark.parametrize("body", REFUSED)
def test_is_passed_over_where_it_is_not(body, shape):
    module = read(ALIAS + shape.format(other(body), KERNEL))
    assert list(functions_of(module)) == ["kernel"]
    assert interpret(module, [5]).results == [5]


def test_what_calls_an_unread_function_goes_with_it_or_is_refused():
    text = """func.func private @show(%x: i32) { vector.print %x : i32 return }
    func.func @scale(%x: i32) -> i32 { return %x : i32 }
    func.func @main(%x: i32) {
      %y = call @scale(%x) : (i32) -> i32
      call @show(%y) : (i32) -> ()
      return
    }"""
    assert list(functions_of(read(text, "scale"))) == ["scale"]
    with pytest.raises(NeuraError, match=r"test\.mlir:1:36: error: unknown op 'vector\.print'"):
        read(text, "main")


def test_an_unread_function_still_counts_in_the_choice():
    plain = KERNEL.replace("kernel", "plain")
    with pytest.raises(NeuraError, match=r"unknown op 'a\.b'"):
        read(plain + other("a.b", "kernel"))
    with pytest.raises(NeuraError, match="cannot tell which function is meant"):
        read(plain + other("a.b"))
    assert list(functions_of(read(plain + other("a.b @plain", "main")))) == ["plain"]


def test_a_generic_function_and_a_transform_script_are_passed_over():
    text = """"func.func"() <{function_type = () -> (), sym_name = "main"}> ({
      "a.b"() {callee = @kernel} : () -> ()
    }) : () -> ()
    module attributes {transform.with_named_sequence} {
      transform.named_sequence @script(%root: !transform.any_op) { transform.yield }
    }
    """
    assert interpret(read(text + KERNEL), [5]).results == [5]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("a.constructors @kernel\n", "1:1: error: unknown op 'a.constructors'"),
        (other("%r = arith.addi %n : index"), "2:20: error: "),
    ],
)
def test_other_faults_stay_errors(text, error):
    with pytest.raises(NeuraError, match=error):
        read(text + KERNEL)


def test_a_file_is_loaded_for_its_function(tmp_path):
    (path := tmp_path / "bench.mlir").write_text(KERNEL + other("vector.print %f : f64", "main"))
    assert api.load(path).compile().simulate(4).results == [4]


@pytest.mark.parametrize(
    ("written", "read_as"),
    [
        ("affine_map<(i, j) -> (i, j)>", ""),
        ("affine_map<(i, j) -> (j, i)>", ", strided<[1, 2]>"),
        ("affine_map<(i, j)[s, o] -> (i * s + j * 2 + o)>", ", strided<[?, 2], offset: ?>"),
        ("affine_map<(i, j) -> ((i * 3 + j) * 2 + 5)>, 1", ", strided<[6, 2], offset: 5>, 1"),
    ],
)
def test_a_map_is_read_as_strides(written, read_as):
    module = transform(f"func.func private @f(memref<2x3xi8, {written}>)")
    assert f"(memref<2x3xi8{read_as}>)" in print_module(module)


@pytest.mark.parametrize(
    ("cast", "error"),
    [
        ("memref.cast %m : memref<4xi32> to memref<4xi32, strided<[2]>>", "cannot be a"),
        ("memref.cast %d : memref<?xi32> to memref<5xi32>", "do not fit memref<5xi32>"),
        ("builtin.unrealized_conversion_cast %f : f64 to i64", "have a meaning"),
    ],
)
def test_a_cast_that_would_change_a_value_is_refused(cast, error):
    forget = "%d = memref.cast %m : memref<4xi32> to memref<?xi32>"
    with pytest.raises(NeuraError, match=f"test.mlir:3:1: error: .*{error}"):
        interpret(transform(other(f"{forget}\n%r = {cast}")), [0.5, 1, buffer("i32", [0] * 4)])
