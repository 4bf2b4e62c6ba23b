"""MLIR's stock passes change no result, and keep each op's place in the source."""

import json
import random

import pytest
from helpers import (
    KERNELS,
    assert_same_behaviour,
    assert_same_where_changed,
    buffer,
    run,
    transform,
)
from xdsl.dialects.builtin import FileLineColLoc

from neura.dialects.effects import is_speculatable
from neura.dialects.printer import print_module

LOWER = "--lower-affine --convert-scf-to-cf --convert-cf-to-llvm"
TIDY = "--canonicalize --cse"
PIPELINES = [
    LOWER,
    TIDY,
    f"--lower-affine {TIDY} --convert-scf-to-cf {TIDY} --convert-cf-to-llvm {TIDY}",
]


@pytest.mark.parametrize("name", ["dynamic_rotate", "task_hazards", "dot"])
def test_kernels(name):
    args = json.loads((KERNELS / name / "input.json").read_text())["args"]
    module = assert_same_behaviour(
        KERNELS / name / "kernel.mlir", PIPELINES[-1], args, tested=LOWER
    )
    assert all(isinstance(op.location, FileLineColLoc) for op in module.walk())


@pytest.mark.parametrize("passes", PIPELINES)
@pytest.mark.parametrize("divisor", [1, 3, 4, "s"])
def test_division_rounds_as_in_mlir(divisor, passes):
    applies = "\n".join(
        f"%{name} = affine.apply affine_map<(d)[s] -> (d {name} {divisor})>(%d)[%s]"
        for name in ("floordiv", "mod", "ceildiv")
    )
    source = f"""func.func @f(%d: index, %s: index) -> (index, index, index) {{
      {applies}
      return %floordiv, %mod, %ceildiv : index, index, index
    }}"""
    by = 5 if divisor == "s" else divisor
    for d in (-13, -12, -1, 0, 11, 12):
        assert list(run(source, [d, 5], passes).results) == [d // by, d % by, -(-d // by)]


CONTROL = """func.func @f(%n: index, %m: memref<8xindex>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %true = arith.constant true
  %a = affine.for %i = max affine_map<()[n] -> (n - 4, 0)>()[%n]
      to min affine_map<()[n] -> (n, 8)>()[%n] step 2 iter_args(%s = %c0) -> index {
    %v = affine.if affine_set<(i)[n] : (i mod 4 == 0, n >= 3)>(%i)[%n] -> index {
      affine.yield %n : index
    } else {
      %least = affine.min affine_map<(i) -> (i + 2, i - 1)>(%i)
      affine.yield %least : index
    }
    %old = affine.load %m[%i] : memref<8xindex>
    affine.store %v, %m[%i] : memref<8xindex>
    %new = affine.load %m[%i] : memref<8xindex>
    %again = affine.load %m[%i] : memref<8xindex>
    %p = arith.addi %old, %new : index
    %q = arith.muli %p, %again : index
    %t = arith.addi %s, %q : index
    affine.yield %t : index
  }
  %b:2 = scf.while (%k = %n, %s = %a) : (index, index) -> (index, index) {
    %go = arith.cmpi sgt, %k, %c0 : index
    scf.condition(%go) %k, %s : index, index
  } do {
  ^bb0(%k: index, %s: index):
    %d = scf.index_switch %k -> index
      case 2 { scf.yield %n : index } case 5 { scf.yield %s : index }
      default { scf.yield %c1 : index }
    %t = arith.addi %s, %d : index
    %less = arith.subi %k, %c1 : index
    scf.yield %less, %t : index, index
  }
  %r = scf.execute_region -> index {
    cf.cond_br %true, ^pick, ^out(%c0 : index)
  ^out(%x: index):
    scf.yield %x : index
  ^pick:
    %small = arith.index_cast %n : index to i32
    cf.switch %small : i32, [default: ^out(%b#1 : index), 3: ^out(%a : index)]
  }
  return %r : index
}"""


@pytest.mark.parametrize("passes", PIPELINES)
def test_every_kind_of_control(passes):
    runs = ([n, buffer("i64", range(8), [8])] for n in (-1, 0, 3, 4, 7, 11))
    assert_same_behaviour(CONTROL, passes, *runs, tested=passes)


def test_inside_kernels_and_tasks():
    source, args = KERNELS / "dot" / "kernel.mlir", KERNELS / "dot" / "input.json"
    passes = f"--convert-affine-to-taskflow {TIDY} {LOWER} {TIDY}"
    module = assert_same_behaviour(
        source, passes, json.loads(args.read_text())["args"], tested=LOWER
    )
    assert "llvm.cond_br" in print_module(module).partition("taskflow.task")[2]


def random_arithmetic(seed):
    seeded, type = random.Random(seed), random.Random(seed).choice(["i1", "i8", "i64"])
    literals = ["0", "1"] if type == "i1" else ["0", "1", "-1", "7", "-128"]
    lines = [f"%v{k} = arith.constant {n} : {type}" for k, n in enumerate(literals)]
    values = ["%a", "%b", *(f"%v{k}" for k in range(len(lines)))]
    for k in range(len(lines), 40):
        a, b, c = (seeded.choice(values) for _ in range(3))
        name = seeded.choice(
            ["addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxui", "cmpi"]
        )
        if name == "cmpi":
            lines.append(
                f"%c{k} = arith.cmpi {seeded.choice(['slt', 'ule', 'eq'])}, {a}, {b} : {type}"
            )
            lines.append(f"%v{k} = arith.select %c{k}, {b}, {c} : {type}")
        else:
            lines.append(f"%v{k} = arith.{name} {a}, {b} : {type}")
        values.append(f"%v{k}")
    types = ", ".join([type] * len(values))
    lines.append(f"return {', '.join(values)} : {types}")
    return f"func.func @f(%a: {type}, %b: {type}) -> ({types}) {{ {' '.join(lines)} }}"


def test_folding_and_merging_random_arithmetic():
    programs = map(random_arithmetic, range(100))
    assert_same_where_changed(programs, TIDY, [[0, 1], [1, 1], [1, 0]], 12, tested=TIDY)


def test_a_division_that_may_trap_is_not_speculated():
    module = transform("""func.func @f(%a: i32) {
      %two = arith.constant 2 : i32
      %0 = arith.floordivsi %a, %a : i32
      %1 = arith.floordivsi %a, %two : i32
      return
    }""")
    assert [is_speculatable(op) for op in module.walk() if "div" in op.name] == [False, True]
