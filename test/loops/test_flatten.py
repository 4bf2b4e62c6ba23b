"""--flatten-loops and masked unrolling keep every result, in the interpreter and on the array."""

import pytest
from helpers import assert_same_behaviour, assert_same_outcome, buffer, run

from neura.driver import api
from neura.driver.summary import summary_of

TIDY = "--canonicalize --cse --affine-loop-invariant-code-motion --affine-scalrep"

# A string search, as clang leaves it: the while loop is rotated, and stands under its first test.
SEARCH = """
func.func @f(%text: memref<16xi32>,
    %word: memref<4xi32>, %border: memref<4xi32>, %n: index) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %four = arith.constant 4 : i32
  %all:2 = affine.for %i = 0 to %n iter_args(%found = %zero, %m = %zero) -> (i32, i32) {
    %t = affine.load %text[%i] : memref<16xi32>
    %some = arith.cmpi sgt, %m, GUARD : i32
    %kept = scf.if %some -> i32 {
      %r = scf.execute_region -> i32 {
        cf.br ^test(%m : i32)
      ^test(%k: i32):
        %at = arith.index_cast %k : i32 to index
        %w = memref.load %word[%at] : memref<4xi32>
        %same = arith.cmpi eq, %w, %t : i32
        cf.cond_br %same, ^end(%k : i32), ^back
      ^back:
        %b = memref.load %border[%at] : memref<4xi32>
        EFFECT
        %more = arith.cmpi sgt, %b, %zero : i32
        cf.cond_br %more, ^test(%b : i32), ^end(%b : i32)
      ^end(%e: i32):
        scf.yield %e : i32
      }
      scf.yield %r : i32
    } else {
      scf.yield %m : i32
    }
    %place = arith.index_cast %kept : i32 to index
    %letter = memref.load %word[%place] : memref<4xi32>
    %hit = arith.cmpi eq, %letter, %t : i32
    %step = arith.extui %hit : i1 to i32
    %longer = arith.addi %kept, %step : i32
    %whole = arith.cmpi eq, %longer, %four : i32
    %count = arith.extui %whole : i1 to i32
    %total = arith.addi %found, COUNT : i32
    %next = arith.select %whole, %one, %longer : i32
    affine.yield %total, %next : i32, i32
  }
  return %all#0 : i32
}
"""
TEXT = [1, 2, 1, 2, 2, 1, 1, 2, 2, 1, 2, 2, 1, 3, 1, 2]

ROWS = """
func.func @f(%starts: memref<7xi32>, %a: memref<16xf32>, %sums: memref<6xf32>, %n: index) {
  %minus_zero = arith.constant -0.0 : f32
  affine.for %i = 0 to %n {
    %first = affine.load %starts[%i] : memref<7xi32>
    %last = affine.load %starts[%i + 1] : memref<7xi32>
    %from = arith.index_cast %first : i32 to index
    %to = arith.index_cast %last : i32 to index
    %sum = affine.for %j = %from to %to iter_args(%s = %minus_zero) -> f32 {
      %x = affine.load %a[%j] : memref<16xf32>
      %t = arith.addf %s, %x : f32
      EFFECT
      affine.yield %t : f32
    }
    affine.store %sum, %sums[%i] : memref<6xf32>
  }
  return
}
"""
SHORTEN_NEXT_ROW = "affine.store %last, %starts[6] : memref<7xi32>"


def search_arguments(n):
    word, border = buffer("i32", [1, 2, 2, 1], [4]), buffer("i32", [0, 0, 1, 1], [4])
    return [buffer("i32", TEXT, [16]), word, border, n]


def row_arguments(n):
    """Rows that are empty, that run backwards, and that end with the buffer."""
    values = [1e8, 1.0, -1e8, *(k / 3 for k in range(13))]
    starts = buffer("i32", [0, 0, 5, 3, 4, 16, 16], [7])
    return [starts, buffer("f32", values, [16]), buffer("f32", [7.0] * 6, [6]), n]


def search(guard="%zero", effect="", count="%count"):
    return SEARCH.replace("GUARD", guard).replace("EFFECT", effect).replace("COUNT", count)


@pytest.mark.parametrize(
    "source",
    [
        search(),
        search(guard="%one"),
        search(count="%m"),
        search(effect="memref.store %t, %word[%at] : memref<4xi32>"),
    ],
    ids=["rotated", "another guard", "start used again", "store"],
)
def test_while_loops(source):
    runs = map(search_arguments, (0, 1, 16))
    assert_same_behaviour(source, f"--flatten-loops {TIDY}", *runs, tested="--flatten-loops")


@pytest.mark.parametrize("factor", [1, 3, 4])
@pytest.mark.parametrize("effect", ["", SHORTEN_NEXT_ROW], ids=["counted ahead", "in batches"])
def test_rows(effect, factor):
    flag, runs = f"--flatten-loops=unroll-factor={factor}", map(row_arguments, (0, 1, 6))
    after = assert_same_behaviour(ROWS.replace("EFFECT", effect), flag, *runs)
    assert any(op.name == "scf.while" for op in after.walk()) == bool(effect)


def test_a_nest_with_an_assertion_stays():
    test = '%ok = arith.cmpf ord, %t, %t : f32\ncf.assert %ok, "not a number"'
    source = ROWS.replace("EFFECT", test)
    assert_same_behaviour(source, "--flatten-loops", row_arguments(6), changes=False)


@pytest.mark.parametrize(
    ("source", "args"),
    [(search(), search_arguments(16)), (ROWS.replace("EFFECT", ""), row_arguments(6))],
    ids=["search", "rows"],
)
def test_the_search_flattens(source, args, tmp_path):
    (path := tmp_path / "kernel.mlir").write_text(source)
    program = api.load(path).compile().program
    assert any("flattened" in line for line in summary_of(program))
    assert_same_outcome(program.simulate(args), run(source, args))


def test_rounds_that_do_not_fit_are_dropped(tmp_path):
    (path := tmp_path / "kernel.mlir").write_text(source := ROWS.replace("EFFECT", ""))
    (array := tmp_path / "array.yaml").write_text("per_cgra_defaults: {ctrl_mem_items: 3}")
    program = api.load(path, array=array).compile().program
    assert not any("flattened" in line for line in summary_of(program))
    assert_same_outcome(program.simulate(row_arguments(6)), run(source, row_arguments(6)))


def _numbers(*rows):
    return [buffer("i32", row) for row in rows]


C_NESTS = {
    "flattened; bound 5": (
        """int kernel(int n, int m, const int *text, const int *word) { int found = 0;
          for (int i = 0; i + m <= n; i++) {
            int j = 0; while (j < m && text[i + j] == word[j]) j++;
            found += j == m; }
          return found; }""",
        [16, 3, *_numbers(TEXT, [1, 2, 2])],
    ),
    "flattened; bound 7": (
        """void kernel(int n, const int *restrict p, int *restrict border) {
          for (int i = 1, k = 0; i < n; i++) {
            while (k > 0 && p[i] != p[k]) k = border[k - 1];
            border[i] = k += p[i] == p[k]; } }""",
        [16, *_numbers(TEXT, [0] * 16)],
    ),
    "flattened; bound": (
        """int kernel(int n, const int *text, const int *word, const int *fail) { int found = 0;
          for (int i = 0, j = 0; i < n; i++) {
            while (j >= 0 && text[i] != word[j]) j = fail[j];
            if (++j == 4) found += i, j = 1; }
          return found; }""",
        [16, *_numbers(TEXT, [1, 2, 2, 1], [-1, 0, 0, 0])],
    ),
    "flattened, unrolled by 2 under a mask; bound 6": (
        """void kernel(int n, const int *start, const int *row, float *restrict y) {
          for (int j = 0; j < n; j++)
            for (int e = start[j]; e < start[j + 1]; e++) y[row[e]] += j; }""",
        [5, *_numbers([0, 0, 5, 6, 9, 16], TEXT), buffer("f32", [0.1] * 4)],
    ),
}


@pytest.mark.parametrize("form", C_NESTS)
def test_matches_borders_and_scatters_are_flattened(form, tmp_path):
    text, args = C_NESTS[form]
    (path := tmp_path / "kernel.c").write_text(text)
    program = api.load(path, array="ideal4x4").compile(effort="low").program
    assert any(form in line for line in summary_of(program))
    assert_same_outcome(program.simulate(args), run(path, args))
