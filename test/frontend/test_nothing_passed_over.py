# ruff: noqa: E501
"""What LLVM IR and the llvm dialect can say is implemented or refused, and never dropped."""

from pathlib import Path

import pytest
from helpers import buffer, run
from llvm_helpers import file, outcomes

from neura.driver import api
from neura.support.errors import NeuraError

CRC = """
#include <stdio.h>
struct Table {
  unsigned v[256];
  Table();
  ~Table() { v[0] = 1; }
};
Table::Table() {
  for (unsigned i = 0; i < 256; i++) {
    unsigned c = i;
    for (int k = 0; k < 8; k++) c = c & 1 ? 0xEDB88320u ^ (c >> 1) : c >> 1;
    v[i] = c;
  }
}
static struct Bench { int n; Bench() { n = printf("hello"); asm volatile(""); } } bench;
static const Table table;
unsigned crc(const unsigned char *p, int n) {
  unsigned c = ~0u;
  for (int i = 0; i < n; i++) c = table.v[(c ^ p[i]) & 255] ^ (c >> 8);
  return ~c;
}
"""


def test_the_constructor_of_a_table(tmp_path: Path) -> None:
    for outcome in outcomes(file(tmp_path, CRC, ".cpp"), [buffer("i8", b"123456789"), 9]):
        assert outcome.results == [-873187034]


DIGITS_C = """
volatile int digits; int other;
int rand(void);
__attribute__((constructor)) static void c(void) { digits = digits * 10 + 3; }
__attribute__((constructor(300))) static void b(void) { digits = digits * 10 + other; }
__attribute__((constructor(200))) static void a(void) { other = 2; }
__attribute__((constructor(101))) static void first(void) { digits = 1; }
__attribute__((destructor)) static void last(void) { digits = rand(); }
int read(int x) { return digits + x; }
"""
DIGITS_LL = """
@digits = global i32 0
@llvm.global_ctors = appending global [3 x { i32, void ()*, i8* }] [
  { i32, void ()*, i8* } { i32 7, void ()* @b, i8* null },
  { i32, void ()*, i8* } { i32 7, void ()* @c, i8* null },
  { i32, void ()*, i8* } { i32 1, void ()* @a, i8* null }]
define i32 @read(i32 %x) { %d = load i32, i32* @digits
  %r = add i32 %d, %x
  ret i32 %r }
""" + "".join(
    f"define void @{name}() {{ %d = load i32, i32* @digits\n %t = mul i32 %d, 10\n %r = add i32 %t, {k}\n store i32 %r, i32* @digits\n ret void }}\n"
    for k, name in enumerate("abc", 1)
)


@pytest.mark.parametrize("form", [".c", ".ll", "MLIR 20", "MLIR 21"])
def test_constructors_run_by_priority(tmp_path: Path, form: str) -> None:
    path = file(tmp_path, DIGITS_C, ".c") if form == ".c" else file(tmp_path, DIGITS_LL)
    if form.startswith("MLIR"):
        text, listed = (
            str(api.load(path)),
            "ctors = [@b, @c, @a], priorities = [7 : i32, 7 : i32, 1 : i32]",
        )
        assert f"llvm.mlir.global_ctors {{{listed}}}" in text
        later = text.replace(
            f"{{{listed}}}", f"{listed}, data = [#llvm.zero, #llvm.zero, #llvm.zero]"
        )
        path = file(tmp_path, text if form == "MLIR 20" else later, ".mlir")
    assert [outcome.results for outcome in outcomes(path, [1000])] == [[1123], [1123]]


def test_a_constructor_that_cannot_run(tmp_path: Path) -> None:
    source = "int table[4];\nvoid fill(void);\n__attribute__((constructor)) void start(void) {\n fill(); }\nint kernel(int k) { return table[k]; }"
    with pytest.raises(NeuraError, match=r"k\.c:4:2: error: .*'fill' has no body"):
        run(file(tmp_path, source, ".c"), [0])


BIG = "struct Big { int v[8]; };\n"


def test_a_callee_changes_its_own_copy(tmp_path: Path) -> None:
    source = (
        BIG
        + """
    __attribute__((noinline)) int bump(struct Big b, int k) { b.v[k & 7]++; return b.v[0]; }
    void kernel(int *o, const int *a) {
      struct Big b;
      for (int i = 0; i < 8; i++) b.v[i] = 10 + a[i & 3];
      for (int i = 0; i < 4; i++) o[i] = bump(b, a[i]);
    }"""
    )
    for outcome in outcomes(file(tmp_path, source, ".c"), [buffer("i32", [0] * 4)] * 2):
        assert outcome.args[0]["data"] == [11] * 4


@pytest.mark.parametrize(("change", "result"), [("b.v[k]++;", 11), ("", 10)])
def test_a_kernel_changes_its_own_copy(tmp_path: Path, change: str, result: int) -> None:
    source = BIG + f"int kernel(struct Big b, int k) {{ {change} return b.v[1] + b.v[k + 6]; }}"
    for outcome in outcomes(
        file(tmp_path, source, ".c"), [buffer("i32", [0, 1, 2, 3, 4, 5, 8, 9]), 1]
    ):
        assert outcome.results == [result] and outcome.args[0]["data"][1] == 1


def test_vectors_of_bits_in_memory(tmp_path: Path) -> None:
    source = """
    @mask = constant <4 x i2> <i2 1, i2 2, i2 3, i2 0>
    @rows = constant [2 x <3 x i32>] [<3 x i32> <i32 1, i32 2, i32 3>, <3 x i32> <i32 4, i32 5, i32 6>]
    define i32 @kernel(ptr %o, ptr %a) {
      %v = load <8 x i32>, ptr %a
      %b = icmp sgt <8 x i32> %v, zeroinitializer
      %old = load <8 x i1>, ptr %o
      store <8 x i1> %b, ptr %o
      %w = zext <8 x i1> %old to <8 x i32>
      store <8 x i32> %w, ptr %a
      %m = load i8, ptr @mask
      %second = getelementptr i8, ptr %o, i64 1
      store i8 %m, ptr %second
      %r = load i32, ptr getelementptr (i8, ptr @rows, i64 16)
      ret i32 %r }"""
    args = [buffer("i8", [9, 9, 9]), buffer("i32", [1, 0, 1, 0, 0, 0, 0, 0])]
    for outcome in outcomes(file(tmp_path, source), args):
        assert [arg["data"] for arg in outcome.args] == [[5, 57, 9], [1, 0, 0, 1, 0, 0, 0, 0]]
        assert outcome.results == [4]


def test_thread_local_variables_and_aliases(tmp_path: Path) -> None:
    source = """
    _Thread_local int base = 40;
    __attribute__((noinline, weak)) int next(int x) { return x + 1; }
    int after(int x) __attribute__((alias("next"), weak));
    int kernel(int x) { return after(base + x); }"""
    assert [outcome.results for outcome in outcomes(file(tmp_path, source, ".c"), [1])] == [
        [42]
    ] * 2


def assert_refused(path: Path, message: str) -> None:
    for use in (api.Module.interpret, api.Module.compile):
        with pytest.raises(NeuraError, match=rf"k\{path.suffix}:\d+:\d+: error: .*{message}"):
            use(api.load(path))


def _ll(top: str = "", prefix: str = "", suffix: str = "", body: str = "") -> str:
    return f"{top}\ndefine {prefix} void @kernel() {suffix} {{\n {body}\n ret void\n}}"


LOAD, CALLEE = "%x = load i32, ptr @g", "define void @f() { ret void }"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (_ll('target datalayout = "E-i64:64"'), "64-bit and little-endian, but it has 'E'"),
        (_ll('target datalayout = "e-p:64:64:64:32"'), "but it has 'p:64:64:64:32'"),
        (_ll('target datalayout = "e-i64:64-A5"'), "but it has 'A5'"),
        (_ll('target triple = "i386-pc-linux-gnu"'), "but it has the triple"),
        (
            _ll('target datalayout = "e-i64:32"', body="%p = alloca { i32, i64 }"),
            "data layout pads",
        ),
        (_ll('module asm "nop"'), "assembly at the top of a file"),
        (
            _ll(f'{CALLEE}\n@p = global ptr @f, section ".init_array"'),
            "start-up code in the section",
        ),
        (_ll("@g = addrspace(1) global i32 0", body=LOAD), "other address spaces"),
        (
            _ll("@g = externally_initialized global i32 0", body=LOAD),
            "'externally_initialized' is not",
        ),
        (
            _ll("@g = global i32 0, sanitize_memtag2, purple", body=LOAD),
            "attribute 'purple' is not",
        ),
        (_ll("@g = ifunc void (), ptr @kernel", body="call void @g()"), "is an ifunc"),
        (_ll(prefix="x86_intrcc"), "'x86_intrcc' is not supported"),
        (_ll(suffix="naked"), "attribute 'naked' is not"),
        (_ll(suffix="prologue i8 144"), "attribute 'prologue' is not"),
        (_ll(suffix='gc "shadow-stack"'), "attribute 'gc' is not"),
        (
            _ll('attributes #0 = { "denormal-fp-math"="preserve-sign" }', suffix="#0"),
            "flush subnormal",
        ),
        (_ll(CALLEE, body='call void @f() [ "deopt"(i32 1) ]'), "operand bundles"),
        (_ll(CALLEE, body="call void @f() returns_twice"), "attribute 'returns_twice' is not"),
        (_ll(CALLEE, body="call void @f(ptr inalloca(i8) null)"), "'inalloca' of a parameter"),
        (_ll(CALLEE, body="call void @f(i32 1)"), "does not match the arguments"),
        (
            _ll(
                'declare i64 @wcslen(ptr)\n!0 = !{i32 1, !"wchar_size", i32 2}',
                body="call i64 @wcslen(ptr null)",
            ),
            "4 bytes",
        ),
    ],
    ids=lambda text: text[:40],
)
def test_refused_in_llvm_ir(tmp_path: Path, source: str, message: str) -> None:
    assert_refused(file(tmp_path, source), message)


def _mlir(module: str = "", top: str = "", function: str = "", body: str = "") -> str:
    return f"""module attributes {{{module}}} {{ {top}
      llvm.func @kernel() attributes {{{function}}} {{
        %n = llvm.mlir.constant(1 : i32) : i32
        %p = llvm.alloca %n x i32 : (i32) -> !llvm.ptr
        {body}
        llvm.return }} }}"""


def _spec(entries: str) -> str:
    return f"dlti.dl_spec = #dlti.dl_spec<{entries}>"


I64_ON_4 = _spec("i64 = dense<[32, 64]> : vector<2xi64>")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (_mlir(_spec("!llvm.ptr = dense<32> : vector<4xi64>")), "64-bit .* !llvm.ptr = 32"),
        (_mlir(_spec('#dlti.dl_entry<"dlti.endianness", "big">')), 'endianness" = "big"'),
        (_mlir(_spec("#dlti.dl_entry<index, 32 : i32>")), "index = 32"),
        (_mlir('llvm.data_layout = "e-p:32:32"'), "but it has 'p:32:32'"),
        (_mlir('llvm.target_triple = "powerpc64-unknown-linux"'), "but it has the triple"),
        (_mlir('llvm.module_asm = ["nop"]'), "attribute 'llvm.module_asm' is not"),
        (
            _mlir(
                I64_ON_4,
                body="%q = llvm.getelementptr %p[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i64, i32)>",
            ),
            "data layout pads",
        ),
        (_mlir(function='denormal_fp_math = "positive-zero"'), "flush subnormal"),
        (_mlir(function='passthrough = ["nofree", ["purple", "1"]]'), "attribute 'purple' is not"),
        (_mlir(function='garbageCollector = "x"'), "'garbageCollector' of 'llvm.func'"),
        (
            _mlir(body='%x = "llvm.load"(%p) <{ordering = 2 : i64}> : (!llvm.ptr) -> i32'),
            "atomic accesses",
        ),
        (_mlir(body="%z = llvm.mlir.zero : !llvm.ptr<3>"), "other address spaces"),
        (
            _mlir(
                top="llvm.mlir.global @g(0 : i32) {externally_initialized} : i32",
                body="%g = llvm.mlir.addressof @g : !llvm.ptr",
            ),
            "'externally_initialized' of",
        ),
        (
            _mlir(
                top="llvm.func @f(%a: !llvm.ptr {llvm.inalloca = i8}) { llvm.return }",
                body="llvm.call @f(%p) : (!llvm.ptr) -> ()",
            ),
            "'inalloca' of a parameter",
        ),
    ],
    ids=lambda text: text[:40],
)
def test_refused_in_mlir(tmp_path: Path, source: str, message: str) -> None:
    assert_refused(file(tmp_path, source, ".mlir"), message)


@pytest.mark.parametrize(
    "op",
    [
        "%x = llvm.load %p atomic acquire {alignment = 4 : i64} : !llvm.ptr -> i32",
        "llvm.store %n, %p atomic release {alignment = 4 : i64} : i32, !llvm.ptr",
        'llvm.call @kernel() ["deopt"(%n : i32)] : () -> ()',
    ],
)
def test_only_a_function_that_is_used_is_refused(tmp_path: Path, op: str) -> None:
    assert_refused(file(tmp_path, _mlir(body=op), ".mlir"), "are not supported")
    bench = f"llvm.func @main(%p: !llvm.ptr, %n: i32) {{ {op}\n llvm.return }}"
    assert run(file(tmp_path, _mlir(top=bench), ".mlir")).results == []


def test_an_alignment_that_moves_nothing_is_taken(tmp_path: Path) -> None:
    body = "%q = llvm.getelementptr %p[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i64, i32, i32)>"
    assert run(file(tmp_path, _mlir(I64_ON_4, body=body), ".mlir")).results == []
