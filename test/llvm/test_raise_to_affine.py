# ruff: noqa: E501
import itertools
import json
from pathlib import Path

import pytest
from helpers import KERNELS, assert_same_behaviour, buffer, transform
from llvm_helpers import checked, count, file

from neura.support.errors import NeuraError

RAISE = "--legalize-llvm --reroll-loops --raise-to-affine"
NUMBERS = buffer("i32", [(k * 37) % 23 - 9 for k in range(200)])
INPUTS = [[n, m, NUMBERS, NUMBERS] for n, m in ((0, 0), (1, 3), (4, 2), (11, 5), (12, 12))]


def kernel(body: str) -> str:
    return f"int kernel(int n, int m, int *restrict a, int *restrict b) {{ int s = 0;\n{body}\nreturn s; }}"


@pytest.mark.parametrize("name", sorted(path.parent.name for path in KERNELS.glob("*/kernel.ll")))
def test_benchmark_kernels(name: str) -> None:
    args = json.loads((KERNELS / name / "input.json").read_text())["args"]
    after = assert_same_behaviour(KERNELS / name / "kernel.ll", RAISE, args)
    uncounted = name in ("early_exit", "gcd_while", "insertion_sort")
    assert count(after, "scf.execute_region") == uncounted
    assert count(after, "llvm.load") == 0 or name == "vector_divide"


@pytest.mark.parametrize(
    "body",
    [
        "for (int i = m; i < n; i += 3) s += a[i] * i;",
        "for (int i = n; i >= m; i -= 2) a[i] += b[i + 1];",
        "for (int i = 0; i < 20; i += 4) for (int j = i; j < i + 4; j++) a[j] += b[i];",
        "int k = 1; for (; k < 100; k *= 3) s += a[k]; s += k;",
        "for (int i = 0; i < 2; i++) for (int j = 3; j < 9; j += 5) s = s * n + a[i * m + j];",
        "for (unsigned i = n; i > 0; i--) s = s * 3 + a[i - 1];",
        "for (long i = 0; i <= n; i++) a[2 * i + 1] += b[40 - i];",
        "for (int *p = a, *q = b + 30; p != a + n; p++, q -= 2) s += *p ^ *q;",
        "for (int *p = a; p < a + n; p += 3) s += *p;",
        "for (int i = 0, k = 1; i < n; i++, k += m) a[k] += i;",
        "int i = 0; do s += a[i]; while (++i < n); s += i;",
    ],
)
@pytest.mark.parametrize("cflags", ["", "-Oz"])
def test_counted_loops(tmp_path: Path, body: str, cflags: str) -> None:
    module = checked(tmp_path, kernel(body), RAISE, *INPUTS, cflags=cflags)
    loops = max(1, body.count("for ("))
    assert (count(module, "affine.for"), count(module, "scf.execute_region")) == (loops, 0)
    assert count(module, "llvm.getelementptr") <= 2 * ("*p" in body)  # for the trip count alone


@pytest.mark.parametrize(
    "body",
    [
        "for (int i = 0; i < n; i++) if (a[i] > 0 && b[i + 1] < 3) s += a[i + 1]; else a[i + 2] = s;",
        "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) { if (a[i + j] == 13) goto out;"
        " if (b[j] == 5) break; if (a[j] > 11) return s; b[i] += j; } out: s += b[0];",
        "for (unsigned char i = m; i < m; i++) a[i] = 1;",
        "for (int i = 0; i < n; i++) switch (a[i]) {"
        + "".join(
            f"case {k - 9}: s += b[{k}]; b[{k * 7 % 23}] = s;" + "break;" * (k % 3)
            for k in range(23)
        )
        + "}",
    ],
)
def test_awkward_control_flow(tmp_path: Path, body: str) -> None:
    module = checked(tmp_path, kernel(body), RAISE, *INPUTS)
    for op in module.walk():
        assert not op.successors or op.parent_op().name == "scf.execute_region"


@pytest.mark.parametrize(
    "predicate", ["ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
)
@pytest.mark.parametrize("step", [1, -1, 3, -4])
def test_counters_that_may_wrap(predicate: str, step: int) -> None:
    """With no nsw, the trip count must follow an i8 round its ends."""
    source = f"""
    llvm.func @kernel(%start: i8, %end: i8) -> i8 {{
      %step = llvm.mlir.constant({step} : i8) : i8
      llvm.br ^loop(%start, %step : i8, i8)
    ^loop(%i: i8, %sum: i8):
      %total = llvm.add %sum, %i : i8
      %next = llvm.add %i, %step : i8
      %again = llvm.icmp "{predicate}" %next, %end : i8
      llvm.cond_br %again, ^loop(%next, %total : i8, i8), ^done
    ^done:
      %result = llvm.xor %total, %next : i8
      llvm.return %result : i8
    }}"""
    ends = (-124, -8, 4, 120)
    assert_same_behaviour(source, RAISE, *map(list, itertools.product((0, -128, *ends), ends)))


def test_a_loop_tested_at_the_top() -> None:
    source = """
    func.func @kernel(%n: index, %a: memref<200xi32>) -> (i32, index) {
      %zero = arith.constant 0 : index
      %none = arith.constant 0 : i32
      cf.br ^test(%zero, %none : index, i32)
    ^test(%i: index, %sum: i32):
      %twice = arith.addi %sum, %sum : i32
      %more = arith.cmpi slt, %i, %n : index
      cf.cond_br %more, ^body, ^done
    ^body:
      %x = memref.load %a[%i] : memref<200xi32>
      %total = arith.addi %twice, %x : i32
      %two = arith.constant 2 : index
      %next = arith.addi %i, %two : index
      cf.br ^test(%next, %total : index, i32)
    ^done:
      return %twice, %i : i32, index
    }"""
    after = assert_same_behaviour(
        source, RAISE, *([n, NUMBERS | {"shape": [200]}] for n in (-3, 0, 1, 8))
    )
    assert count(after, "affine.for") == 1
    assert "neura.runs" not in str(after)


@pytest.mark.parametrize(
    "body", ["a[i] += b[i] * m;", "s += a[b[i] & 7] * i;", "a[i + 1] = s = s * 3 + b[2 * i];"]
)
@pytest.mark.parametrize("factor", [2, 8])
def test_an_unrolled_loop_and_its_remainder_become_one(
    tmp_path: Path, body: str, factor: int
) -> None:
    loop = f"#pragma clang loop unroll_count({factor})\nfor (int i = 0; i < n; i++) {body}"
    assert count(checked(tmp_path, kernel(loop), RAISE, *INPUTS), "affine.for") == 1


def test_loops_that_only_look_unrolled_stay_apart(tmp_path: Path) -> None:
    text = (KERNELS / "spmv_coo" / "kernel.ll").read_text().replace("mul nsw", "xor", 1)
    args = json.loads((KERNELS / "spmv_coo" / "input.json").read_text())["args"]
    assert count(assert_same_behaviour(file(tmp_path, text), RAISE, args), "affine.for") == 2


def test_a_function_that_cannot_end_is_refused(tmp_path: Path) -> None:
    with pytest.raises(NeuraError, match=r"k\.c:2:2: error: this loop never ends"):
        transform(
            file(tmp_path, "void kernel(volatile int *a) {\n for (;;) *a = 1; }", ".c"), RAISE
        )


def test_a_loop_with_two_entries(tmp_path: Path) -> None:
    body = "if (m & 1) goto in; while (n > 0) { a[n] += 1; in: b[n & 7] += s++; n -= 2; }"
    assert count(checked(tmp_path, kernel(body), RAISE, *INPUTS), "scf.execute_region") == 1


@pytest.mark.parametrize(
    ("body", "clamps"),
    [
        ("for (int i = 1; i < n - 1; i++) for (int j = n - 2; j >= 1; j--) a[j] += b[i] * j;", 0),
        ("if (n > 3) a[m] = n < 11 ? n : 11;", 1),
        (
            "for (int i = n - 1; i >= 0; i--) for (int j = i + 1; j < n; j++) a[i] -= a[j] * b[j];",
            0,
        ),
        ("for (int i = -3; i < n; i++) a[i + 3] = (unsigned)i < 20 ? (unsigned)i : 20;", 1),
    ],
)
def test_only_a_clamp_that_its_guard_settles_is_dropped(
    tmp_path: Path, body: str, clamps: int
) -> None:
    module = checked(tmp_path, kernel(body), RAISE, *INPUTS)
    assert sum(count(module, f"arith.{name}") for name in ("minsi", "minui")) == clamps


SIGNED, UNSIGNED = (
    "%t = trunc i64 %x to i32\n%y = sext i32 %t to i64",
    "%y = and i64 %x, 4294967295",
)


@pytest.mark.parametrize(
    ("wrap", "offset", "stays"),
    [
        *((SIGNED, offset, stays) for offset, stays in ((-5, 0), (1, 0), (2, 1), (2**32, 0))),
        *(
            (UNSIGNED, offset, stays)
            for offset, stays in ((0, 0), (-1, 1), (2**32 - 1, 1), (2**32 + 1, 0))
        ),
    ],
)
def test_a_wrap_is_dropped_where_the_loop_keeps_it_from_happening(tmp_path, wrap, offset, stays):
    text = f"""define void @kernel(i32 %n, ptr %a) {{
      entry: %some = icmp sgt i32 %n, 0
        %end = sext i32 %n to i64
        br i1 %some, label %loop, label %done
      loop: %i = phi i64 [0, %entry], [%next, %loop]
        %x = add i64 %i, {offset}
        {wrap}
        %cell = getelementptr i64, ptr %a, i64 %i
        store i64 %y, ptr %cell
        %next = add nsw i64 %i, 1
        %more = icmp slt i64 %next, %end
        br i1 %more, label %loop, label %done
      done: ret void }}"""
    after = assert_same_behaviour(file(tmp_path, text), RAISE, [4, buffer("i64", [9] * 4)])
    assert count(after, "arith.andi") + count(after, "arith.trunci") == stays
