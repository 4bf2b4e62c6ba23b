"""The interpreter, on each dialect."""

import json
import math
import re

import pytest
from helpers import KERNELS, assert_same_outcome, buffer, run, source_of, transform

from neura.execution.data import Outcome
from neura.execution.interpreter import interpret
from neura.support.errors import NeuraError


def results(body, types, args=(), signature=""):
    return run(f"func.func @f({signature}) -> ({types}) {{\n{body}\n}}", args).results


@pytest.mark.parametrize(
    "kernel", sorted(KERNELS.glob("*/expected.json")), ids=lambda p: p.parent.name
)
def test_kernels_give_their_native_results(kernel):
    source = source_of(kernel.parent.name)
    args = json.loads(kernel.with_name("input.json").read_text())["args"]
    assert_same_outcome(run(source, args), Outcome(**json.loads(kernel.read_text())), 1e-6)


def test_integers_wrap_and_floats_round():
    body = """%s = arith.addi %a, %a : i8
              %t = arith.addf %x, %y : f32
              return %s, %t : i8, f32"""
    assert results(body, "i8, f32", [100, 2.0**24, 1.0], "%a: i8, %x: f32, %y: f32") == [-56, 2**24]


def test_affine_division_rounds_down():
    body = """%m = affine.apply affine_map<(d0) -> (d0 mod 4)>(%i)
              %f = affine.apply affine_map<(d0) -> (d0 floordiv 4)>(%i)
              %c = affine.apply affine_map<(d0) -> (d0 ceildiv 4)>(%i)
              return %m, %f, %c : index, index, index"""
    assert results(body, "index, index, index", [-5], "%i: index") == [3, -2, -1]


@pytest.mark.parametrize(
    ("op", "args", "wanted"),
    [
        ("arith.floordivsi %a, %b : i8", [-7, 2], -4),
        ("arith.ceildivsi %a, %b : i8", [-7, 2], -3),
        ("arith.ceildivui %a, %b : i8", [-1, 2], -128),
        ("math.ctlz %a : i8", [5, 0], 5),
        ("math.cttz %a : i8", [0, 0], 8),
        ("math.ctpop %a : i8", [-2, 0], 7),
        ('"llvm.intr.sadd.sat"(%a, %b) : (i8, i8) -> i8', [100, 100], 127),
        ('"llvm.intr.ssub.sat"(%a, %b) : (i8, i8) -> i8', [-100, 100], -128),
        ('"llvm.intr.uadd.sat"(%a, %b) : (i8, i8) -> i8', [200, 100], -1),
        ('"llvm.intr.usub.sat"(%a, %b) : (i8, i8) -> i8', [3, 200], 0),
        ('"llvm.intr.fshl"(%a, %a, %b) : (i8, i8, i8) -> i8', [0x81, 9], 3),
        ('"llvm.intr.fshr"(%a, %a, %b) : (i8, i8, i8) -> i8', [3, 1], -127),
        ('"llvm.intr.bitreverse"(%a) : (i8) -> i8', [6, 0], 96),
    ],
)
def test_composite_integer_ops(op, args, wanted):
    assert results(f"%r = {op}\nreturn %r : i8", "i8", args, "%a: i8, %b: i8") == [wanted]


def test_while_switch_and_calls():
    source = """
    func.func @next(%n: i32) -> i32 {
      %c1 = arith.constant 1 : i32
      %c3 = arith.constant 3 : i32
      %odd = arith.andi %n, %c1 : i32
      %half = arith.shrsi %n, %c1 : i32
      cf.switch %odd : i32, [default: ^up, 0: ^out(%half : i32)]
    ^up:
      %t = arith.muli %n, %c3 : i32
      %u = arith.addi %t, %c1 : i32
      cf.br ^out(%u : i32)
    ^out(%r: i32):
      return %r : i32
    }
    func.func @kernel(%start: i32) -> i32 {
      %c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %r:2 = scf.while (%n = %start, %k = %c0) : (i32, i32) -> (i32, i32) {
        %more = arith.cmpi ne, %n, %c1 : i32
        scf.condition(%more) %n, %k : i32, i32
      } do {
      ^bb0(%n: i32, %k: i32):
        %m = func.call @next(%n) : (i32) -> i32
        %j = arith.addi %k, %c1 : i32
        scf.yield %m, %j : i32, i32
      }
      return %r#1 : i32
    }"""
    assert run(source, [27]).results == [111]


def test_block_arguments_change_together():
    body = """%c1 = arith.constant 1 : i32
              cf.br ^loop(%a, %b, %n : i32, i32, i32)
            ^loop(%x: i32, %y: i32, %k: i32):
              %j = arith.subi %k, %c1 : i32
              %more = arith.cmpi sge, %j, %c1 : i32
              cf.cond_br %more, ^loop(%y, %x, %j : i32, i32, i32), ^end
            ^end:
              return %x, %y : i32, i32"""
    assert results(body, "i32, i32", [5, 7, 2], "%a: i32, %b: i32, %n: i32") == [7, 5]


def test_subviews_copies_globals_and_dynamic_shapes():
    source = """
    memref.global "private" constant @pair : memref<2xi32> = dense<[70, 80]>
    func.func @kernel(%m: memref<?x?xi32>, %j: index) -> (index, memref<4xi32>) {
      %c1 = arith.constant 1 : index
      %pair = memref.get_global @pair : memref<2xi32>
      %column = memref.subview %m[1, %j] [2, 1] [1, 1]
          : memref<?x?xi32> to memref<2xi32, strided<[?], offset: ?>>
      "memref.copy"(%pair, %column) : (memref<2xi32>, memref<2xi32, strided<[?], offset: ?>>) -> ()
      %corner = memref.subview %m[1, 1] [2, 2] [1, 1]
          : memref<?x?xi32> to memref<2x2xi32, strided<[?, 1], offset: ?>>
      %new = memref.alloc() : memref<2x2xi32>
      "memref.copy"(%corner, %new)
          : (memref<2x2xi32, strided<[?, 1], offset: ?>>, memref<2x2xi32>) -> ()
      %flat = memref.collapse_shape %new [[0, 1]] : memref<2x2xi32> into memref<4xi32>
      %n = memref.dim %m, %c1 : memref<?x?xi32>
      return %n, %flat : index, memref<4xi32>
    }"""
    outcome = run(source, [buffer("i32", range(12), [3, 4]), 2])
    assert outcome.args[0]["data"] == [0, 1, 2, 3, 4, 5, 70, 7, 8, 9, 80, 11]
    assert outcome.results == [4, buffer("i32", [5, 70, 9, 80], [4])]


def test_aggregates_pass_through_memory():
    source = """
    llvm.func @kernel(%p: !llvm.ptr) -> i32 {
      %s = llvm.load %p : !llvm.ptr -> !llvm.struct<(i8, i32)>
      %a = llvm.extractvalue %s[1] : !llvm.struct<(i8, i32)>
      %c = llvm.mlir.constant(9 : i32) : i32
      %t = llvm.insertvalue %c, %s[1] : !llvm.struct<(i8, i32)>
      llvm.store %t, %p : !llvm.struct<(i8, i32)>, !llvm.ptr
      llvm.return %a : i32
    }"""
    outcome = run(source, [buffer("i32", [1, 2])])
    assert (outcome.results, outcome.args[0]["data"]) == ([2], [1, 9])


def test_loop_controls_nest():
    source = """
    func.func @kernel(%m: memref<2x3xi64>) {
      %t = "neura.constant"() <{value = true}> : () -> i1
      %i, %v = "neura.loop_control"(%t) <{start = 0, end = 2, step = 1}> : (i1) -> (i64, i1)
      %j, %w = "neura.loop_control"(%v) <{start = 2, end = -1, step = -1}> : (i1) -> (i64, i1)
      %s = arith.subi %j, %i : i64
      neura.store_indexed %s to %m[%i, %j : i64, i64] memref<2x3xi64> : i64
      return
    }"""
    assert run(source, [buffer("i64", [9] * 6)]).args[0]["data"] == [0, 1, 2, -1, 0, 1]


COUNTED_KERNEL = """
func.func @kernel(%n: index, %start: index) -> index {
  %r = neura.kernel inputs(%n : index) iter_args_init(%start : index) {
  ^bb0(%m: index, %sum: index):
    %i = neura.counter to %m : index attributes
        {counter_id = 0 : i32, lower_bound_value = 1 : index, step_value = 2 : index} -> index
    %next = arith.addi %sum, %i : index
    neura.yield iter_args_next(%next : index) results(%next : index)
  } : index
  return %r : index
}"""


@pytest.mark.parametrize(("end", "wanted"), [(8, 116), (1, 100), (-3, 100)])
def test_a_counted_kernel_carries_its_iter_args(end, wanted):
    assert run(COUNTED_KERNEL, [end, 100]).results == [wanted]


def test_steering():
    source = """
    func.func @power(%base: i32) -> i32 attributes {dataflow_mode = "steering"} {
      %last = neura.reserve : i32
      %again = neura.reserve : i1
      %b = "neura.constant"() <{value = "%arg0"}> : () -> i32
      %same = neura.invariant %b, %again : i32, i1 -> i32
      %x = neura.carry %b, %again, %last : i32, i1, i32 -> i32
      %small = "neura.icmp"(%x) <{cmpType = "slt"}> {rhs_value = 100 : i32} : (i32) -> i1
      neura.ctrl_mov %small -> %again : i1 i1
      %go = neura.true_steer %x, %small : i32, i1 -> i32
      %y = "neura.mul"(%go, %same) : (i32, i32) -> i32
      neura.ctrl_mov %y -> %last : i32 i32
      %stop = neura.false_steer %x, %small : i32, i1 -> i32
      neura.return_value %stop : i32
      neura.yield
    }"""
    assert run(source, [3]).results == [243]


READ = """func.func @f(%m: memref<?xi32>, %i: index, %d: i32) -> i32 {
  %x = memref.load %m[%i] : memref<?xi32>
  %q = arith.divsi %x, %d : i32
  return %q : i32
}"""


@pytest.mark.parametrize(
    ("index", "divisor", "message"),
    [
        (2, 1, "2:.* out-of-bounds load of 4 bytes at byte 8 of argument 0, which has 8"),
        (-1, 1, "2:.* out-of-bounds load of 4 bytes at byte -4 of argument 0, which has 8"),
        (0, 0, "3:.* error: 'arith.divsi': division by zero"),
    ],
)
def test_a_fault_names_its_op_and_line(index, divisor, message):
    with pytest.raises(NeuraError, match=f"test.mlir:{message}"):
        run(READ, [buffer("i32", [1, 2]), index, divisor])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("cf.br ^l\n^l:\ncf.br ^l", "'cf.br': the run is past its limit of 5000 steps"),
        ("func.call @f() : () -> ()\nreturn", "the program's calls nest too deeply"),
        ("func.call @g() : () -> ()\nreturn", "'func.call': the function 'g' has no body"),
        ("neura.launch @k() : () -> ()\nreturn", "the kernel 'k' is in an instruction file"),
        ("%m = memref.alloc() : memref<9000000000xi8>\nreturn", "past its 1024 MiB of memory"),
        (
            """%m = memref.alloc() : memref<i8>
               memref.dealloc %m : memref<i8>
               %x = memref.load %m[] : memref<i8>
               return""",
            "which is in no live object",
        ),
    ],
)
def test_runs_that_cannot_finish(body, message):
    module = transform(f"func.func private @g()\nfunc.func @f() {{\n{body}\n}}")
    with pytest.raises(NeuraError, match=re.escape(message)):
        interpret(module, [], "f", 5000)


@pytest.mark.parametrize(
    ("op", "high", "wanted"),
    [
        ("arith.addui_extended %a, %b : i8, i1", "i1", [97, 1]),
        ("arith.mului_extended %a, %b : i8", "i8", [-44, 98]),
        ("arith.mulsi_extended %a, %b : i8", "i8", [-44, -2]),
    ],
)
def test_extended_integer_ops(op, high, wanted):
    body = f"%l, %h = {op}\nreturn %l, %h : i8, {high}"
    assert results(body, f"i8, {high}", [-3, 100], "%a: i8, %b: i8") == wanted


def test_float_classes():
    values = [math.nan, -math.inf, -1.0, -1e-40, -0.0, 0.0, 1e-40, 1.0, math.inf]
    for bit in range(1, 10):
        test = f'"llvm.intr.is.fpclass"(%x) <{{bit = {1 << bit} : i32}}> : (f32) -> i1'
        found = [results(f"%r = {test}\nreturn %r : i1", "i1", [x], "%x: f32") for x in values]
        assert found == [[int(k == bit)] for k in range(1, 10)]
