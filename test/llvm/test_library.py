# ruff: noqa: E501
"""Calls of the C library, and `assert`, in the interpreter and compiled."""

import math
import struct
from pathlib import Path

import pytest
from helpers import buffer, transform
from llvm_helpers import count, file, outcomes

from neura.driver import api
from neura.support.errors import NeuraError

TEXT, OTHER = b"banana\0xa\0\0\0\0\0\0\0", b"band\xff\0\0\0"


@pytest.mark.parametrize(
    ("expression", "result", "after"),
    [
        ("strlen(s)", 6, TEXT),
        ("strnlen(s, n) + 10 * strnlen(s, 9) + strnlen(s, n - 3)", 63, TEXT),
        ("wcslen((wchar_t *)s)", 3, TEXT),
        ("wmemchr((wchar_t *)s, 'a', n) - (wchar_t *)s", 2, TEXT),
        ("(char *)memchr(s, 'n' + 256, n) - s + 10 * !memchr(s, 'x', n)", 12, TEXT),
        ("(char *)memrchr(s, 'a', 9) - s + 10 * !memrchr(s, 'x', n)", 18, TEXT),
        ("strchr(s, 'n') - s + 10 * !strchr(s, 'x')", 12, TEXT),
        ("strrchr(s, 'a') - s + 10 * (strrchr(s, n - 3) - s)", 65, TEXT),
        ("strcmp(s, t) * 10 + strcmp(s + 5, s + 8)", -30, TEXT),
        ("strncmp(s, t, n) + strncmp(s + 4, t + 4, n)", ord("n") - 255, TEXT),
        ("memcmp(s + 5, s + 8, n) + 1000 * !bcmp(s, t, n)", 1000 + ord("x"), TEXT),
        ('strstr(s, "nan") - s + 10 * !strstr(s, t) + 100 * (strstr(s, t + 5) == s)', 112, TEXT),
        ("strspn(s, t) + 10 * strcspn(t, s + 7)", 16, TEXT),
        ("isalnum(s[0]) + 2 * isalnum(t[4]) + 4 * ispunct(n + 60) + 8 * isxdigit(s[2])", 5, TEXT),
        ("div(-7, n).quot * 10 + div(-7, n).rem + 100 * ldiv(11, n).rem", 179, TEXT),
        ("stpcpy(s, t) - s", 5, OTHER[:6] + TEXT[6:]),
        ("strcpy(s + 1, t) - s", 1, b"b" + OTHER[:6] + TEXT[7:]),
        ("strncpy(s, t + 3, n + 1) - s", 0, b"d\xff\0\0" + TEXT[4:]),
        ("strlen(strcat(s, t))", 11, b"banana" + OTHER + b"\0\0"),
        ("strncat(s, t, n) - s", 0, b"bananaban" + TEXT[9:]),
        ('(memset_pattern16(s + 8, "0123456789abcdef", n), 0)', 0, TEXT[:8] + b"012" + TEXT[11:]),
        ("toupper(s[0]) + 1000 * tolower(62 + n) + toupper(n)", 97069, TEXT),
    ],
    ids=lambda each: each[:12] if isinstance(each, str) else "",
)
def test_strings(tmp_path: Path, expression: str, result: int, after: bytes) -> None:
    source = f"""
    #define _GNU_SOURCE
    #include <ctype.h>
    #include <stdlib.h>
    #include <string.h>
    #include <wchar.h>
    void memset_pattern16(void *, const void *, size_t);
    long kernel(char *s, const char *t, long n) {{ return {expression}; }}"""
    args = [buffer("i8", struct.unpack(f"{len(text)}b", text)) for text in (TEXT, OTHER)]
    for outcome in outcomes(file(tmp_path, source, ".c"), [*args, 3]):
        assert (outcome.results, bytes(k % 256 for k in outcome.args[0]["data"])) == (
            [result],
            after,
        )


def test_a_loop_that_clang_makes_a_call(tmp_path: Path) -> None:
    path = file(tmp_path, "int kernel(char *s) { int n = 0;\n while (s[n]) n++; return n; }", ".c")
    assert "@strlen" in str(api.load(path))
    assert [each.results for each in outcomes(path, [buffer("i8", [7, 8, 9, 0])])] == [[3], [3]]
    with pytest.raises(NeuraError, match=r"k\.c:2:\d+: error: .*out-of-bounds load"):
        outcomes(path, [buffer("i8", [7, 8])])


def test_a_fill_with_a_pattern(tmp_path: Path) -> None:
    source = """define void @kernel(ptr %a, i64 %n) {
      call void @llvm.experimental.memset.pattern.p0.f32.i64(ptr %a, float 1.5, i64 %n, i1 false)
      ret void }"""
    for outcome in outcomes(file(tmp_path, source), [buffer("f32", [0, 0, 0]), 2]):
        assert outcome.args[0]["data"] == [1.5, 1.5, 0]


INF, NAN = math.inf, math.nan
# Two operands, and the result that GCC's run-time library gives.
COMPLEX = {
    ("float", "*"): [
        (1, 2, 3, 4, -5, 10),
        (INF, NAN, 1, -2, INF, -INF),
        (NAN, 1, 2, 3, NAN, NAN),
        (3e38, NAN, 3e38, 1, INF, INF),
    ],
    ("double", "*"): [(1, 2, 3, 4, -5, 10), (NAN, 2, INF, INF, -INF, INF)],
    ("float", "/"): [
        (-5, 10, 3, 4, 1, 2),
        (1, -1, -0.0, 0, -INF, INF),
        (1, 2, INF, NAN, 0.0, 0.0),
        (2.0**120, 0, 2.0**120, 2.0**120, 0.5, -0.5),
    ],
    ("double", "/"): [
        (1, 2, 3, 4, 0.44, 0.08),
        (INF, NAN, 1, 2, INF, -INF),
        (1, 1, 1, 2.0**1023, 2.0**-1023, -(2.0**-1023)),
        (2.0**-1074, 2.0**-1074, 2.0**-1073, 2.0**-1074, 0.6, 0.2),
    ],
}


@pytest.mark.parametrize(("type", "operator"), COMPLEX)
def test_complex_arithmetic(tmp_path: Path, type: str, operator: str) -> None:
    rows = COMPLEX[type, operator]
    source = f"void kernel({type} _Complex *z, int n) {{ for (int i = 0; i < n; i++) z[2 * i] {operator}= z[2 * i + 1]; }}"
    numbers = buffer("f32" if type == "float" else "f64", [x for row in rows for x in row[:4]])
    for outcome in outcomes(file(tmp_path, source, ".c"), [numbers, len(rows)]):
        got = [repr(float(x)) for k, x in enumerate(outcome.args[0]["data"]) if k % 4 < 2]
        assert got == [repr(float(x)) for row in rows for x in row[4:]]


GUARDED = """#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
void kernel(int *a, int n) {
  for (int i = 0; i < n; i++) {
    %s
    a[i] = 100 / a[i];
  }
}"""


@pytest.mark.parametrize(
    ("guard", "message"),
    [
        ("assert(a[i] != 0);", r"a\[i\] != 0"),
        ('assert(a[i] < 99); assert(a[i] > 0 && "positive");', 'a.i. > 0 && "positive"'),
        ("if (!a[i]) abort();", r"abort\(\) was called"),
        ("if (!a[i]) __builtin_trap();", "a trap was reached"),
        ("switch (a[i]) { case 0: case 7: case 90: exit(1); }", r"exit\(\) was called"),
        ("if (a[i] < 1) { assert(a[i]); abort(); }", r"a\[i\]"),
    ],
)
def test_a_failed_assertion_stops_the_run(tmp_path: Path, guard: str, message: str) -> None:
    module = api.load(path := file(tmp_path, GUARDED % guard, ".c"))
    if "abort(); }" not in guard:
        assert count(transform(path, "--legalize-llvm --raise-to-affine"), "affine.for") == 1
    for run in (module.interpret, module.compile().simulate):
        assert list(run(buffer("i32", [1, 2, 4]), 3).args[0]["data"]) == [100, 50, 25]
        with pytest.raises(NeuraError, match=f"the assertion failed: {message}"):
            run(buffer("i32", [1, 0, 4]), 3)


def test_a_failed_check_of_the_cxx_library(tmp_path: Path) -> None:
    source = "#include <array>\nint kernel(int k) { return std::array{4, 7, 9}.at(k); }"
    module = api.load(file(tmp_path, source, ".cpp"))
    for run in (module.interpret, module.compile().simulate):
        assert run(1).results == [7]
        with pytest.raises(NeuraError, match=r"the assertion failed: the C\+\+ library called"):
            run(3)


def test_a_complaint_before_exit_does_not_keep_a_kernel_from_compiling(tmp_path: Path) -> None:
    guard = 'if (!a[i]) { fprintf(stderr, "bad %d", i); exit(1); }'
    for outcome in outcomes(file(tmp_path, GUARDED % guard, ".c"), [buffer("i32", [1, 2]), 2]):
        assert outcome.args[0]["data"] == [100, 50]


@pytest.mark.parametrize(
    "call",
    [
        "@__assert_rtn(ptr @other, ptr @other, i32 1, ptr @text)",
        "@__assert_func(ptr @other, i32 1, ptr @other, ptr @text)",
        "@__assert(ptr @text, ptr @other, i32 1)",
        "@_wassert(ptr @wide, ptr @other, i32 1)",
    ],
)
def test_the_asserts_of_other_libraries(tmp_path: Path, call: str) -> None:
    source = f"""@text = constant [3 x i8] c"ok\\00"
    @wide = constant [3 x i16] [i16 111, i16 107, i16 0]
    @other = constant [3 x i8] c"no\\00"
    define i32 @kernel() {{ call void {call}\n unreachable }}"""
    module = api.load(file(tmp_path, source))
    for run in (module.interpret, module.compile().simulate):
        with pytest.raises(NeuraError, match=r"the assertion failed: ok$"):
            run()
