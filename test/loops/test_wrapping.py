"""Indices wrap at 64 bits, and loops near the ends of that range keep their trips."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest
from array_helpers import TO_GRAPH, yaml_file
from helpers import assert_same_behaviour, assert_same_outcome, buffer, run

from neura.analysis.dependence import Dependences
from neura.driver import api
from neura.target.arithmetic import wrap

MOST, LEAST = 2**63 - 1, -(2**63)
EDGES = [0, 5, -7, 2**61, 2**62 + 1, -(2**62) - 1, MOST, MOST - 2, LEAST, LEAST + 1]
BOUNDS = [
    (0, 13),
    (5, 5),
    (9, -3),
    (MOST - 13, MOST),
    (MOST - 10, MOST),
    (MOST, MOST),
    (MOST, LEAST),
    (LEAST, LEAST + 2),
    (LEAST, LEAST + 14),
]
FAR_BOUNDS = [(-5 << 60, 5 << 60), (LEAST, MOST), (0, MOST), (LEAST, 1), (MOST - 1, MOST), (3, 2)]
PASSES = {
    "--raise-scf-to-affine --canonicalize --affine-loop-unroll=unroll-factor=3 --canonicalize":
    "--affine-loop-unroll",
    "--raise-scf-to-affine --affine-loop-unroll --lower-affine --convert-scf-to-cf":
    "--affine-loop-unroll --lower-affine --convert-scf-to-cf",
    "--raise-scf-to-affine --affine-loop-unroll='unroll-factor=3 mask' --canonicalize":
    "--affine-loop-unroll",
    "--raise-scf-to-affine --canonicalize --lower-to-data-flow": "--lower-to-data-flow",
    f"{TO_GRAPH} --fuse-loop-control": "--transform-ctrl-to-data-flow",
}  # fmt: skip
"""Pipelines, and those of their passes that apply to any bounds."""


def _same_after_passes(source: str, inputs: Sequence[list[Any]]) -> None:
    for passes, tested in PASSES.items():
        assert_same_behaviour(source, passes, *inputs, tested=tested)


def _same_when_compiled(source: str | Path, inputs: Sequence[list[Any]], **options: Any) -> None:
    array = options.pop("array", None)
    read = api.load if isinstance(source, Path) else api.parse
    program = read(source, array=array).compile(effort="low", **options).program  # type: ignore[arg-type]
    for args in inputs:
        assert_same_outcome(program.simulate(args), run(source, args))


def _hash_of_indices(header: str, prelude: str = "") -> str:
    """A function of `%l` and `%u` that folds each index of a loop into its result."""
    return f"""
    func.func @kernel(%l: index, %u: index) -> index {{
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      {prelude}
      %r = {header} iter_args(%s = %c1) -> index {{
        %t = arith.muli %s, %c3 : index
        %v = arith.addi %t, %i : index
        {header.split(".")[0]}.yield %v : index
      }}
      return %r : index
    }}"""


def _expected_hash(indices: range) -> int:
    total = 1
    for index in indices:
        total = wrap(total * 3 + index, 64)
    return total


@pytest.mark.parametrize("step", [1, 3, 2**60, 3 << 60])
def test_bounds_that_only_a_run_knows(step: int, tmp_path: Path) -> None:
    source = _hash_of_indices(
        "scf.for %i = %l to %u step %k", f"%k = arith.constant {step} : index"
    )
    inputs = [list(pair) for pair in (BOUNDS if step < 4 else BOUNDS + FAR_BOUNDS)]
    for lower, upper in inputs:
        assert run(source, [lower, upper]).results == [_expected_hash(range(lower, upper, step))]
    _same_after_passes(source, inputs)
    _same_when_compiled(source, inputs, unroll=2)
    units = "[add, mul, div, logic, shift, cmp, sel, type_conv, phi, grant, return, constant]"
    no_counters = yaml_file(tmp_path, f"tile_defaults: {{fu_types: {units}}}")
    _same_when_compiled(source, inputs, array=no_counters)


@pytest.mark.parametrize(
    ("lower", "upper", "step"),
    [(MOST - 13, MOST, 3), (MOST - 16, MOST, 4), (LEAST + 1, MOST, 3 << 60), (0, MOST, 2**61)],
)
def test_constant_bounds(lower: int, upper: int, step: int) -> None:
    source = _hash_of_indices(f"affine.for %i = {lower} to {upper} step {step}")
    assert run(source, [0, 0]).results == [_expected_hash(range(lower, upper, step))]
    _same_after_passes(source, [[0, 0]])
    assert_same_behaviour(source, "--affine-loop-unroll=unroll-full", [0, 0])
    _same_when_compiled(source, [[0, 0]])


def test_flattened_rows_near_the_ends() -> None:
    source = """
    func.func @kernel(%l: index, %u: index) -> index {
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %all = affine.for %i = %l to %u iter_args(%r = %c1) -> index {
        %row = affine.for %j = affine_map<(i) -> (i)>(%i) to %u iter_args(%s = %r) -> index {
          %t = arith.muli %s, %c3 : index
          %v = arith.addi %t, %j : index
          affine.yield %v : index
        }
        affine.yield %row : index
      }
      return %all : index
    }"""
    inputs = [list(pair) for pair in BOUNDS]
    passes = "--flatten-loops=unroll-factor=4 --canonicalize"
    assert_same_behaviour(source, passes, *inputs, tested="--flatten-loops")
    _same_when_compiled(source, inputs)


def test_a_step_that_only_a_run_knows() -> None:
    source = _hash_of_indices(
        "scf.for %i = %l to %e step %u", f"%e = arith.constant {MOST} : index"
    )
    inputs = [[MOST - 9, 4], [0, 2**62], [LEAST, MOST]]
    assert_same_behaviour(source, "--convert-scf-to-cf", *inputs)
    _same_when_compiled(source, inputs)


def test_a_narrow_index_stops_at_the_end_of_its_type() -> None:
    header = "scf.for %i = %l to %u step %c3"
    source = (
        _hash_of_indices(header)
        .replace("index", "i8")
        .replace("i8 {\n        %t", "(i8) : i8 {\n %t")
    )
    assert_same_behaviour(source, "--convert-scf-to-cf", [100, 127], [-128, 127], [0, 9])


@pytest.mark.parametrize("bound", ["s0 + 4", "s0 * 2", "s0 - 1"])
def test_an_upper_bound_that_wraps(bound: str) -> None:
    source = _hash_of_indices(f"affine.for %i = %l to affine_map<()[s0] -> ({bound})>()[%l]")
    starts = {"s0 + 4": [0, MOST - 4, MOST - 3, MOST], "s0 * 2": [5, 2**62], "s0 - 1": [0, MOST]}
    inputs = [[start, 0] for start in starts[bound]]
    _same_after_passes(source, inputs)
    assert_same_behaviour(source, "--affine-loop-unroll=unroll-full", *inputs, changes=False)
    _same_when_compiled(source, inputs)


@pytest.mark.parametrize(
    ("bounds", "inputs"),
    [
        ("%l to %u", BOUNDS),
        ("%l to %u step 3", BOUNDS),
        (f"%l to %u step {2**60}", BOUNDS + FAR_BOUNDS),
        (f"{MOST - 13} to {MOST} step 3", [(0, 0)]),
        (f"{LEAST + 1} to {MOST} step {3 << 60}", [(0, 0)]),
        ("%l to affine_map<()[s0] -> (s0 + 4)>()[%l]", [(0, 0), (MOST - 4, 0), (MOST - 3, 0)]),
    ],
)
def test_tiles_near_the_ends(bounds: str, inputs: list[tuple[int, int]]) -> None:
    """The hash is kept in memory, as a loop with iter_args is not tiled."""
    source = f"""
    func.func @kernel(%l: index, %u: index, %hash: memref<1xindex>) {{
      %c3 = arith.constant 3 : index
      affine.for %i = {bounds} {{
        %s = affine.load %hash[0] : memref<1xindex>
        %t = arith.muli %s, %c3 : index
        %v = arith.addi %t, %i : index
        affine.store %v, %hash[0] : memref<1xindex>
      }}
      return
    }}"""
    runs = [[*pair, buffer("i64", [1])] for pair in inputs]
    for later in ("", "--canonicalize --lower-to-data-flow"):
        passes = f"--affine-loop-tile=tile-size=2 {later}"
        assert_same_behaviour(source, passes, *runs, tested="--affine-loop-tile")


_IF = """affine.if affine_set<(d, e) : (%s)>(%%h, %%k) -> index {
  affine.yield %%c4 : index } else { affine.yield %%k : index }"""


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("affine.apply affine_map<(d) -> (d floordiv 4)>(%h)", lambda h, k: h // 4),
        ("affine.apply affine_map<(d) -> (d ceildiv 2)>(%h)", lambda h, k: -(-h // 2)),
        ("affine.apply affine_map<(d) -> (d ceildiv 3)>(%k)", lambda h, k: -(-k // 3)),
        (
            "affine.apply affine_map<(d) -> ((d + 3) floordiv 4)>(%k)",
            lambda h, k: wrap(k + 3, 64) // 4,
        ),
        ("affine.apply affine_map<(d) -> (d mod 3)>(%t)", lambda h, k: wrap(k * 3, 64) % 3),
        (f"affine.apply affine_map<(d) -> (d mod {MOST})>(%k)", lambda h, k: k % MOST),
        ("affine.min affine_map<(d) -> (d, d + 4)>(%k)", lambda h, k: min(k, wrap(k + 4, 64))),
        ("affine.max affine_map<(d) -> (d, d - 4)>(%h)", lambda h, k: max(h, wrap(h - 4, 64))),
        (_IF % "e + 3 >= 0", lambda h, k: 4 if wrap(k + 3, 64) >= 0 else k),
        (_IF % "d floordiv 4 - e == 0", lambda h, k: 4 if h // 4 == k else k),
    ],
)
def test_folding_keeps_what_wraps(op: str, expected: Any) -> None:
    source = f"""
    func.func @kernel(%k: index) -> index {{
      %c3 = arith.constant 3 : index
      %c4 = arith.constant 4 : index
      %h = arith.muli %k, %c4 : index
      %t = arith.muli %k, %c3 : index
      %r = {op}
      return %r : index
    }}"""
    for passes in ("", "--canonicalize", "--canonicalize --canonicalize --lower-affine"):
        printed = str(api.parse(source).run_passes(passes))
        for k in EDGES:
            assert run(printed, [k]).results == [expected(wrap(k * 4, 64), k)]


@pytest.mark.parametrize("subscript", [f"%i - {MOST - 8}", f"{MOST} - %i"])
def test_a_dependence_between_subscripts_of_a_huge_index(subscript: str) -> None:
    source = f"""
    func.func @kernel(%a: memref<9xi32>) {{
      affine.for %i = {MOST - 8} to {MOST} {{
        %x = affine.load %a[3] : memref<9xi32>
        %y = arith.muli %x, %x : i32
        %z = arith.addi %y, %x : i32
        affine.store %z, %a[{subscript}] : memref<9xi32>
      }}
      return
    }}"""
    for optimize in (True, False):
        _same_when_compiled(source, [[buffer("i32", range(9))]], optimize=optimize)


@pytest.mark.parametrize(
    ("start", "step", "test", "bound", "trips"),
    [
        ("0", 3 << 60, "ne", "0", 16),
        ("%n", 3 << 60, "ne", "%n", 16),
        ("%n", 5 << 60, "ult", str(15 << 60), 3),
        ("0", 7 << 60, "ult", str(15 << 60), 9),
        ("%n", 3 << 60, "slt", str(7 << 60), 13),
        ("%n", -(3 << 60), "ugt", str(1 << 60), 5),
    ],
)
def test_a_c_counter_that_goes_round(
    start: str, step: int, test: str, bound: str, trips: int, tmp_path: Path
) -> None:
    bound = bound if bound == "%n" else str(wrap(int(bound), 64))
    (source := tmp_path / "kernel.ll").write_text(f"""
    define i64 @kernel(i64 %n) {{
    entry:
      br label %loop
    loop:
      %i = phi i64 [ {start}, %entry ], [ %next, %loop ]
      %k = phi i64 [ 0, %entry ], [ %count, %loop ]
      %count = add i64 %k, 1
      %next = add i64 %i, {step}
      %more = icmp {test} i64 %next, {bound}
      br i1 %more, label %loop, label %end
    end:
      ret i64 %count
    }}""")
    assert run(source, [0]).results == [trips]
    assert_same_behaviour(source, "--legalize-llvm --raise-to-affine", [0], [7])
    _same_when_compiled(source, [[0], [7]])


def test_a_bound_that_may_wrap_still_parts_two_accesses() -> None:
    source = """
    func.func @kernel(%a: memref<?xi32>, %k: index, %n: index) {
      affine.for %i = affine_map<()[s] -> (s + 1)>()[%k] to %n {
        %pivot = affine.load %a[symbol(%k)] : memref<?xi32>
        affine.store %pivot, %a[%i] : memref<?xi32>
      }
      return
    }"""
    loop = next(op for op in api.parse(source).ir.walk() if op.name == "affine.for")
    assert Dependences().is_parallel(loop)
