"""`neura compile --check`: what it catches, what it runs, and when it is no evidence."""

import pytest
from helpers import buffer
from llvm_helpers import file

from neura.driver import api
from neura.driver.check import check_program, native
from neura.execution.data import Input
from neura.frontend import llvm_ir
from neura.support.errors import NeuraError

SUM = "int kernel(int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s ^= a[i]; return s; }"
FILL = "%s out[8]; void kernel(void) { for (int i = 0; i < 8; i++) out[i] = i * 3; }"


def check(folder, text, suffix=".c", input=None, options=None, **reading):
    module = api.load(file(folder, text, suffix), **reading)
    return check_program(module, module.compile(effort="low", **options or {}).program, input)


def check_against(folder, text, wrong, suffix=".c"):
    """Checks the program that `wrong` compiles to against the source `text`."""
    program = api.load(file(folder, wrong, suffix)).compile(effort="low").program
    return check_program(api.load(file(folder, text, suffix)), program)


def test_a_fault_in_the_front_end_is_caught(tmp_path, monkeypatch):
    tokens = llvm_ir.module.Tokens
    broken = lambda text, *rest: tokens(text.replace(" xor ", " or "), *rest)  # noqa: E731
    monkeypatch.setattr(llvm_ir.module, "Tokens", broken)
    with pytest.raises(NeuraError, match=r"(?s)disagree: results\[0\].*fault is in the front end"):
        check(tmp_path, SUM)


@pytest.mark.parametrize(
    ("text", "right", "wrong", "message"),
    [
        (FILL % "static int", "i * 3", "i * 5", r"global out\[1\] is 5, not 3"),
        (FILL % "int other, ", "* 3;", "* 3, other = 1;", "global other changes, and should not"),
        (
            "void kernel(int *a, int n) { for (int i = 500; i < n; i++) a[i] += 2; }",
            "+= 2",
            "+= 3",
            r"argument 0\[500\]",
        ),
        (
            "void kernel(float *a) { "
            "for (int i = 0; i < 8; i++) a[i] = __builtin_sqrtf(a[i]) * 1.5f; }",
            "1.5f",
            "1.50001f",
            r"argument 0\[\d\]",
        ),
    ],
    ids=["a global", "a stray global", "a loop that starts late", "no tolerance for sqrt"],
)
def test_a_wrong_program_is_caught(tmp_path, text, right, wrong, message):
    with pytest.raises(NeuraError, match=message):
        check_against(tmp_path, text, text.replace(right, wrong))


@pytest.mark.parametrize(
    "text",
    [
        SUM,
        "void kernel(int *restrict a, int *restrict b, int n) { "
        "for (int i = 16; i < n; i++) b[i] = a[i] + a[i - 16]; }",
        "void kernel(int *a, int lo, int hi) { for (int i = lo; i < hi; i++) a[i] *= 3; }",
        "void kernel(int *a, int mode) { "
        "if (mode == 4711) for (int i = 0; i < 32; i++) a[i] *= 3; }",
        "int n, a[24]; void kernel(void) { for (int i = 0; i < n; i++) a[i] *= 3; }",
        "void kernel(int *restrict to, int *k, int *x, int n) { "
        "for (int i = 0; i < n; i++) to[i] = 99 / x[k[i]]; }",
        "int kernel(int *p, int *end) { int s = 0; while (p != end) s ^= *p++; return s; }",
        "void kernel(_Bool *restrict on, int *restrict a) { "
        "for (int i = 0; i < 16; i++) a[i] += on[i]; }",
    ],
    ids=["sum", "late", "range", "mode", "globals", "indices", "two ends", "bools"],
)
def test_generated_inputs_make_every_op_fire(tmp_path, text):
    report = check(tmp_path, text, options={"unroll": 4})
    assert report.coverage.is_complete and report.reference == "run natively"


def test_a_kernel_that_no_input_reaches_is_named(tmp_path):
    text = """void kernel(int *restrict a, int *restrict b, unsigned key) {
      for (int i = 0; i < 8; i++) a[i] += 1;
      if (key * key * key == 1860867) for (int i = 0; i < 8; i++) b[i] *= 3;
    }"""
    assert "not checked, since no input made it fire: Task_1" in check(tmp_path, text).lines()


def test_the_report_gives_the_sizes(tmp_path):
    lines = list(check(tmp_path, SUM).lines())
    assert lines[0] == "generated input: a[43], n = 43"
    assert lines[-1].endswith("same results as the source, run natively")


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        (
            f"static {SUM}\n"
            "int main() { extern int elsewhere; missing(elsewhere); return kernel(0, 0); }",
            ".c",
        ),
        ("inline int twice(int x) { return 2 * x; }\n" + SUM.replace("a[i]", "twice(a[i])"), ".c"),
        ("extern int table[]; extern const int k;\n" + SUM.replace("a[i]", "table[i] * k"), ".c"),
        (
            "struct P { float x, y; long n[3]; };\n"
            "struct P kernel(struct P p) { p.x += p.n[1]; return p; }",
            ".c",
        ),
        (
            "struct P { float x, y; };\nfloat kernel(struct P p, char c) { return p.x * c - p.y; }",
            ".c",
        ),
        ("int ring[8], *at = ring; int *kernel(int *a) { *at++ = *a; return a + 1; }", ".c"),
        (
            f"#include <iostream>\nnamespace dsp {{ {SUM} }}\nint main() {{ std::cout << 1; }}",
            ".cpp",
        ),
    ],
    ids=[
        "test bench",
        "inline",
        "extern",
        "struct in memory",
        "struct in registers",
        "pointers",
        "C++",
    ],
)
def test_what_runs_natively(tmp_path, text, suffix):
    assert check(tmp_path, text, suffix).reference == "run natively"


def test_the_native_run_has_the_users_flags(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include" / "scale.h").write_text("#define SCALE (A + B)")
    text = "#include <scale.h>\n" + SUM.replace("a[i]", "a[i] * SCALE")
    flags = {"includes": [str(tmp_path / "include")], "defines": ["A=2"], "cflags": "-DB=3"}
    assert check(tmp_path, text, **flags).reference == "run natively"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("*(volatile int *)0 = 1", "crashed with SIGSEGV"),
        ("for (volatile int x = 1; x;)", "timed out after 1 s of CPU time"),
        ("a[-1] = 1", "wrote outside the buffer of a"),
    ],
)
def test_a_native_run_that_fails_is_named(tmp_path, monkeypatch, fault, message):
    monkeypatch.setattr(native, "MAX_NATIVE_SECONDS", 1)
    module = api.load(file(tmp_path, SUM, ".c"))
    program = module.compile().program
    file(tmp_path, SUM.replace("return", f"{fault}; return"), ".c")
    with pytest.raises(NeuraError, match=f"the native run of the source {message}"):
        check_program(module, program, Input([buffer("i32", [1, 2]), 2]))


def test_a_machine_that_runs_no_native_code_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(native, "sys", type("OtherSystem", (), {"platform": "win32"}))
    report = check(tmp_path, SUM)
    assert report.reference == "interpreted and not run natively (native runs need Linux)"


def test_undefined_behaviour_on_a_given_input_is_named(tmp_path):
    with pytest.raises(NeuraError, match="the source has undefined behaviour on this input"):
        check(tmp_path, "int kernel(int n) { return 1 << n; }", input=Input([40]))


def test_a_check_that_runs_nothing_fails(tmp_path):
    text = "void kernel(int *a, int n) { for (int i = 0; i < n; i++) a[i] *= 3; }"
    with pytest.raises(NeuraError, match="the check ran nothing: no kernel fired on this input"):
        check(tmp_path, text, input=Input([buffer("i32", [1]), 0]))


def test_a_check_that_compares_nothing_fails():
    module = api.parse("""func.func @kernel(%x: i32) {
      %a = memref.alloca() : memref<8xi32>
      affine.for %i = 0 to 8 { affine.store %x, %a[%i] : memref<8xi32> }
      return
    }""")
    with pytest.raises(NeuraError, match=r"the check (ran|compared) nothing"):
        check_program(module, module.compile(optimize=False).program)


def test_the_tolerance_goes_by_what_the_function_calls(tmp_path):
    bench = "double exp(double); int main(int n, char **v) { return exp(n); }\n"
    body = "void kernel(double *a) { a[0] = %s; }"
    assert check(tmp_path, bench + body % "a[1] / 3").tolerance == 0
    assert check(tmp_path, bench + body % "exp(a[1])").tolerance == 1e-4


def test_arguments_past_the_memory_limit_are_refused_before_they_are_made():
    text = "func.func @kernel(%a: memref<SIZExf32>) {\n return\n}"
    program = api.parse(text.replace("SIZE", "1")).compile().program
    with pytest.raises(NeuraError, match="take 38,147 MiB; a run may use 1,024 MiB"):
        check_program(api.parse(text.replace("SIZE", "100000x100000")), program)


def test_a_run_of_many_trips(tmp_path):
    text = (
        "void kernel(int *a, int *restrict b) { for (int i = 0; i < 100000; i++) b[i] = a[i] + i; }"
    )
    assert check(tmp_path, text).inputs == ["a[100000], b[100000]"]
