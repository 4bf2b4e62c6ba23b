"""Random reducible control flow gives the same results as one predicated graph."""

import random
from pathlib import Path

import pytest
from helpers import assert_same_behaviour, buffer

from neura.driver import api

LOWER = (
    "--assign-accelerator --lower-arith-to-neura --lower-memref-to-neura --lower-llvm-to-neura "
    "--canonicalize-cast --promote-input-arg-to-const "
)
PIPELINES = {
    "plain": LOWER + "--fold-constant --canonicalize-return --canonicalize-live-in "
    "--leverage-predicated-value --transform-ctrl-to-data-flow --fold-constant --insert-data-mov",
    "lean": LOWER + "--fold-addresses --fold-constant "
    "--transform-ctrl-to-data-flow=gate-carried=false --simplify-data-flow --insert-data-mov",
}


def assert_same(source, pipeline, *runs):
    passes = PIPELINES[pipeline]
    tested = passes.replace("--canonicalize-live-in", "")  # not every program has a live-in
    return assert_same_behaviour(source, passes, *runs, tested=tested)


def random_program(seed):
    """Blocks in a row that jump ahead freely, and back to a dominator while fuel lasts."""
    choose = random.Random(seed)
    count = choose.randint(2, 9)
    targets = [[k + 1, choose.randint(k + 1, count)] for k in range(count)]
    dominators = [{0}]
    for k in range(1, count + 1):
        before = [dominators[j] for j in range(k) if k in targets[j]]
        dominators.append(set.intersection(*before) | {k})
    lines = [
        "func.func @f(%m: memref<8xi32>, %n: i32) -> (i32, i32) {",
        *(f"%c{k} = arith.constant {k} : i32" for k in (0, 1, 7)),
        "cf.br ^b0(%n, %c1 : i32, i32)",
    ]
    for k in range(count):
        seen = ["%n", "%c7", f"%x{k}", *(f"%v{d}" for d in sorted(dominators[k] - {k}))]
        a, b, c = (choose.choice(seen) for _ in range(3))
        work = choose.choice(
            [
                f"%v{k} = arith.addi {a}, {b} : i32",
                f"%v{k} = memref.load %m[%i{k}] : memref<8xi32>",
                f"%v{k} = arith.subi {a}, %c1 : i32\nmemref.store {b}, %m[%i{k}] : memref<8xi32>",
            ]
        )
        lines += [
            f"^b{k}(%fuel{k}: i32, %x{k}: i32):",
            f"%low{k} = arith.andi {c}, %c7 : i32",
            f"%i{k} = arith.index_cast %low{k} : i32 to index",
            work,
            f"%less{k} = arith.subi %fuel{k}, %c1 : i32",
            f"%again{k} = arith.cmpi sgt, %fuel{k}, %c0 : i32",
        ]
        if choose.random() < 0.4:
            header = choose.choice(sorted(dominators[k]))
            lines += [
                f"cf.cond_br %again{k}, ^b{header}(%less{k}, %v{k} : i32, i32), ^on{k}",
                f"^on{k}:",
            ]
        near, far = targets[k]
        lines += [
            f"%test{k} = arith.cmpi slt, %v{k}, {choose.choice(seen)} : i32",
            f"cf.cond_br %test{k}, ^b{near}(%fuel{k}, %v{k} : i32, i32),",
            f"  ^b{far}(%fuel{k}, {a} : i32, i32)",
        ]
    lines += [f"^b{count}(%left: i32, %last: i32):", "return %left, %last : i32, i32", "}"]
    return "\n".join(lines)


@pytest.mark.parametrize("pipeline", PIPELINES)
@pytest.mark.parametrize("seed", range(25))
def test_reducible_control_flow(seed, pipeline):
    memory = buffer("i32", [3, -2, 9, 0, 5, 12, -7, 1], [8])
    runs = ([memory, fuel] for fuel in (0, 3, 11))
    module = assert_same(random_program(seed), pipeline, *runs)
    assert len(module.body.op.regions[0].blocks) == 1


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_an_untaken_branch_neither_divides_nor_loads(pipeline):
    source = """
    func.func @f(%m: memref<1xi32>, %d: i32) -> i32 {
      %zero = arith.constant 0 : i32
      %far = arith.constant 1000 : index
      %is_zero = arith.cmpi eq, %d, %zero : i32
      %is_negative = arith.cmpi slt, %d, %zero : i32
      cf.cond_br %is_zero, ^done(%zero : i32), ^divide
    ^divide:
      %q = arith.divsi %d, %d : i32
      cf.cond_br %is_negative, ^wild, ^done(%q : i32)
    ^wild:
      %v = memref.load %m[%far] : memref<1xi32>
      cf.br ^done(%v : i32)
    ^done(%r: i32):
      return %r : i32
    }"""
    memory = buffer("i32", [0], [1])
    assert_same(source, pipeline, [memory, 0], [memory, 5])


def test_split_exit_tests_end_a_search_at_either_and_save_a_cycle():
    source = Path(__file__).parents[1] / "lit/dataflow/exit-tests.mlir"
    runs = [[buffer("i32", range(8)), n, x] for n in (1, 8) for x in (0, 5, 7, 9)]
    passes = f"{PIPELINES['lean'].removesuffix(' --insert-data-mov')} --split-exit-tests"
    assert_same_behaviour(source, passes, *runs, tested="--split-exit-tests")
    compiled = api.load(source).compile()
    assert [mapping.ii for mapping in compiled.mappings.values()] == [4]
    assert [compiled.program.simulate(args).results[0] for args in runs] == [0, 1, 1, 1, 0, 5, 7, 8]
