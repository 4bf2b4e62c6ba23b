# ruff: noqa: E501
"""The function that the user means reaches the compiler whole, whatever its linkage."""

from pathlib import Path

import pytest
from helpers import buffer, run
from llvm_helpers import file, outcomes

from neura.dialects.functions import demangle, select_function
from neura.driver import api
from neura.support.errors import NeuraError

SCALE = "int {name}(int *a, int n, int unused) {{ for (int i = 0; i < n; i++) a[i] *= 2; return n + 1; }}\n"
BENCH = """
void init(int *a, int n) {{ for (int i = 0; i < n; i++) a[i] = i; }}
int main(int argc, char **argv) {{ int a[64]; init(a, 64); {call}; return a[argc]; }}
"""


def chosen(path: Path, name: str | None = None) -> str:
    return demangle(select_function(api.load(path, function=name).ir, name).sym_name.data)


@pytest.mark.parametrize("call", ["kernel(a, 64, 0)", ""])
@pytest.mark.parametrize(
    ("suffix", "form"),
    [
        *(
            (suffix, f"{words} %s")
            for suffix in (".c", ".cpp")
            for words in ("static", "inline", "static inline")
        ),
        (".c", "static __attribute__((noinline)) %s"),
        (".c", "static inline __attribute__((always_inline)) %s"),
        (".c", "extern inline __attribute__((gnu_inline)) %s"),
        (".c", "inline __attribute__((noinline)) %s"),
        (".cpp", "namespace { %s }"),
        (".cpp", "constexpr %s"),
        (".cpp", "namespace dsp { static %s } using dsp::kernel;"),
    ],
)
def test_a_kernel_of_any_linkage(tmp_path: Path, suffix: str, form: str, call: str) -> None:
    source = form % SCALE.format(name="kernel") + BENCH.format(call=call)
    outcome = run(file(tmp_path, source, suffix), [buffer("i32", [5, 5, 5, 5]), 3, 0])
    assert (outcome.results, outcome.args[0]["data"]) == ([4], [10, 10, 10, 5])


def test_a_named_static_function_in_a_header(tmp_path: Path) -> None:
    (tmp_path / "dsp.h").write_text("static inline " + SCALE.format(name="twice"))
    path = file(tmp_path, '#include "dsp.h"\nint main(void) { return 0; }', ".c")
    for outcome in outcomes(path, [buffer("i32", [1, 2]), 2, 0], function="twice"):
        assert (outcome.results, outcome.args[0]["data"]) == ([3], [2, 4])


@pytest.mark.parametrize(
    "source",
    [
        "static int fir(int x) { return x; }\nint main(void) { return fir(1); }",
        "static int fir(int x) { return x; }\nint main(void) { return 0; }",
        "inline int fir(int x) { return x; }\nint main(void) { return 0; }",
        "#include <math.h>\nint tap(int x) { return x; }\nint fir(int x) { return tap(x); }",
        "static inline int spare(int x) { return x; }\nint fir(int x) { return x; }",
        "static int init_array(void) { return 1; }\nstatic int fir(int x) { return x; }\nint main(void) { return fir(init_array()); }",
    ],
)
def test_the_only_function_apart_from_main(tmp_path: Path, source: str) -> None:
    assert chosen(file(tmp_path, source, ".c")) == "fir"


def test_a_static_function_ties_with_an_external_one(tmp_path: Path) -> None:
    path = file(
        tmp_path, "static " + SCALE.format(name="fir") + BENCH.format(call="fir(a, 8, 0)"), ".c"
    )
    with pytest.raises(NeuraError, match="cannot tell which function is meant: fir, init"):
        chosen(path)
    assert chosen(path, "fir") == "fir"


def test_a_template_needs_an_instance(tmp_path: Path) -> None:
    source = "\ntemplate <class T> T kernel(T x) { return x + x; }\nint main() { return %s; }"
    assert run(file(tmp_path, source % "kernel(1)", ".cpp"), [21]).results == [42]
    with pytest.raises(
        NeuraError, match=r"k\.cpp:2:1: error: 'kernel' is a template that is never"
    ):
        chosen(file(tmp_path, source % "0", ".cpp"))


def test_static_variables_are_not_folded_away(tmp_path: Path) -> None:
    source = "static int gain = 2, last;\nvoid kernel(int x) { last = gain * x; }"
    text = str(api.load(file(tmp_path, source, ".c")))
    assert "llvm.mlir.addressof @gain" in text and "llvm.mlir.addressof @last" in text


def test_an_inline_helper_that_clang_does_not_inline(tmp_path: Path) -> None:
    source = "inline int next(int x) { return x + 1; }\nint kernel(int x) { return next(x); }"
    never = "-mllvm -inline-threshold=-999 -mllvm -inlinehint-threshold=-999"
    module = api.load(file(tmp_path, source, ".c"), cflags=never)
    assert "llvm.call" in str(module) and module.interpret(1).results == [2]


def test_c89_in_a_test_bench(tmp_path: Path) -> None:
    source = """
    kernel(a, n) int *a; { int i; for (i = 0; i < n; i++) a[i] = next(a[i]); return n; }
    next(x) { return x + 1; }
    report() { printf("done"); return; }
    main() { int *a = allocate(8); long *b = a; read_samples(b, 8); kernel(a, 2); report(); }
    """
    for outcome in outcomes(file(tmp_path, source, ".c"), [buffer("i32", [1, 2]), 2]):
        assert (outcome.results, outcome.args[0]["data"]) == ([2], [2, 3])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("int kernel(int x) {\n return scale(x); }", "2:9: error: .*'scale' has no body"),
        (
            "int kernel(int x) {\n return half(x * 1.0); }\nint half(int x) { return x / 2; }",
            "2:9: error: this call does not match the arguments and result of 'half'",
        ),
        (
            "int sum(a, b) int a, b; { return a + b; }\nint kernel(int x) {\n return sum(x); }",
            "3:9: error: this call does not match",
        ),
    ],
)
def test_an_unchecked_call_in_the_kernel(tmp_path: Path, source: str, message: str) -> None:
    with pytest.raises(NeuraError, match=rf"k\.c:{message}"):
        run(file(tmp_path, source, ".c"), [4])
