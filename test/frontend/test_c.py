# ruff: noqa: E501
from pathlib import Path

import pytest
from helpers import buffer, run, transform
from llvm_helpers import count, file

from neura.dialects.context import make_context
from neura.dialects.functions import argument_name, demangle, select_function
from neura.dialects.location import location_of
from neura.execution.interpreter import interpret
from neura.frontend.load import SourceOptions, load
from neura.support.errors import NeuraError

SUM = "int kernel(int *samples) { int s = 0;\nfor (int i = 0; i < 8; i++)\n  s += samples[i];\nreturn s; }"


def test_loops_stay_rolled_unless_flags_ask(tmp_path: Path) -> None:
    path = file(tmp_path, SUM, ".c")
    assert count(transform(path), "llvm.load") == 1
    assert (
        count(load(make_context(), path, SourceOptions(cflags="-funroll-loops")), "llvm.load") == 8
    )


def test_lines_and_argument_names_are_kept(tmp_path: Path) -> None:
    module = transform(file(tmp_path, SUM, ".c"), "--legalize-llvm --raise-to-affine")
    (place,) = [location_of(op) for op in module.walk() if op.name == "affine.load"]
    assert place is not None and (Path(place.file).name, place.line, place.column) == ("k.c", 3, 8)
    assert argument_name(select_function(module), 0) == "samples"


def test_includes_and_defines(tmp_path: Path) -> None:
    (headers := tmp_path / "my headers").mkdir()
    (headers / "base.h").write_text("#include <stdint.h>\n#define BASE INT8_MAX\n")
    path = file(tmp_path, '#include "base.h"\nint kernel(void) { return BASE + EXTRA; }', ".c")
    module = load(make_context(), path, SourceOptions(includes=[headers], defines=["EXTRA=1 + 2"]))
    assert interpret(module, []).results == [130]


def test_cxx_with_a_test_bench(tmp_path: Path) -> None:
    source = """
    #include <cmath>
    #include <cstdio>
    namespace dsp {
    template <class T> T twice(T x) { return x + x; }
    void kernel(float *a) { for (int i = 0; i < 2; i++) a[i] = twice(std::sqrt(a[i])); }
    }
    int main() { float a[2] = {4, 9}; asm volatile(""); dsp::kernel(a); std::printf("%f", a[0]); }
    """
    passes = "--legalize-llvm --raise-to-affine --expand-math"
    outcome = run(file(tmp_path, source, ".cpp"), [buffer("f32", [4, 9])], passes)
    assert outcome.args[0]["data"] == [4, 6]


@pytest.mark.parametrize("name", ["-o.c", "@flags.c", "a b;c.c"])
def test_a_file_name_is_never_a_flag(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, name: str
) -> None:
    monkeypatch.chdir(tmp_path)
    Path(name).write_text("int kernel(void) { return 3; }")
    assert run(Path(name)).results == [3]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (
            "int kernel(void) {\n return x; }",
            SourceOptions(),
            r"k\.c:2:9: error: use of undeclared identifier 'x'",
        ),
        (
            'void kernel(void) {\n asm volatile("nop"); }'.replace("asm", "__asm__"),
            SourceOptions(),
            r"k\.c:2:2: error: inline assembly is not supported",
        ),
        (SUM, SourceOptions(clang="./no-such-clang"), "cannot run './no-such-clang': No such file"),
        (SUM, SourceOptions(cflags="'-O1"), "cannot split --cflags"),
        (SUM, SourceOptions(cflags="-fno-such-flag"), "clang failed\nnote: .*-fno-such-flag"),
    ],
)
def test_errors(tmp_path: Path, source: str, options: SourceOptions, message: str) -> None:
    with pytest.raises(NeuraError, match=message):
        load(make_context(), file(tmp_path, source, ".c"), options)


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_Z6kernelPii", "kernel"),
        ("_ZL3lutf", "lut"),
        ("_ZN3dsp3firEP4Taps", "dsp::fir"),
        ("f", "f"),
    ],
)
def test_demangle(symbol: str, name: str) -> None:
    assert demangle(symbol) == name


def _module(**calls: str) -> str:
    return "\n".join(
        f"func.func @{name}() {{ {''.join(f'func.call @{c}() : () -> () ' for c in callees.split())} return }}"
        for name, callees in calls.items()
    )


@pytest.mark.parametrize(
    ("source", "name", "chosen"),
    [
        (_module(other="", _Z6kernelv=""), None, "_Z6kernelv"),
        (_module(kernel="", _ZN3dsp3firEv=""), "fir", "_ZN3dsp3firEv"),
        (_module(kernel=""), "_Z6kernelPi", "kernel"),
        (_module(helper="", fir="helper", main="fir"), None, "fir"),
        (_module(main=""), None, "main"),
    ],
)
def test_select_function(source: str, name: str | None, chosen: str) -> None:
    assert select_function(transform(source), name).sym_name.data == chosen


def test_select_function_errors() -> None:
    module = transform(_module(fir="", iir=""))
    with pytest.raises(
        NeuraError, match="which function is meant: fir, iir\nnote: choose one with"
    ):
        select_function(module)
    with pytest.raises(NeuraError, match="no function named 'fri'\nnote: did you mean 'fir'"):
        select_function(module, "fri")
