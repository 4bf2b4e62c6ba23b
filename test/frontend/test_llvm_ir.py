# ruff: noqa: E501
import random
import re
import struct
from pathlib import Path

import pytest
from helpers import KERNELS, buffer, run, transform
from llvm_helpers import file

from neura.dialects import llvm
from neura.dialects.context import make_context
from neura.dialects.parser import parse_module
from neura.dialects.printer import print_module
from neura.frontend.llvm_ir import import_llvm_ir
from neura.support.errors import NeuraError

TYPED_POINTERS = """
target datalayout = "e-m:e-p270:32:32-i64:64-f80:128-n8:16:32:64-S128"
%struct.node = type { %struct.node*, i16, [2 x float] }
@nodes = internal global [2 x %struct.node] [
  %struct.node { %struct.node* getelementptr inbounds ([2 x %struct.node], [2 x %struct.node]* @nodes, i64 0, i64 1), i16 -3, [2 x float] zeroinitializer },
  %struct.node { %struct.node* null, i16 40, [2 x float] [float 0x3FB99999A0000000, float 2.500000e+00] }], align 16
@"odd name" = private unnamed_addr constant [3 x i8] c"\\FFa\\00", align 1

define dso_local i32 @kernel(i32* nocapture noundef readonly %0, i32 %1) local_unnamed_addr #0 {
  %3 = bitcast i32* %0 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* nonnull %3) #1
  %4 = load i8, i8* getelementptr inbounds ([3 x i8], [3 x i8]* @"odd name", i64 0, i64 0), align 1, !tbaa !0
  %5 = sext i8 %4 to i32
  br label %6

6:                                                ; preds = %2, %6
  %7 = phi %struct.node* [ getelementptr inbounds ([2 x %struct.node], [2 x %struct.node]* @nodes, i64 0, i64 0), %2 ], [ %14, %6 ]
  %8 = phi i32 [ %5, %2 ], [ %12, %6 ]
  %9 = getelementptr inbounds %struct.node, %struct.node* %7, i64 0, i32 1
  %10 = load i16, i16* %9, align 8
  %11 = sext i16 %10 to i32
  %12 = add nsw i32 %8, %11
  %13 = getelementptr inbounds %struct.node, %struct.node* %7, i64 0, i32 0
  %14 = load %struct.node*, %struct.node** %13, align 8
  %15 = icmp eq %struct.node* %14, null
  br i1 %15, label %16, label %6, !llvm.loop !0

16:
  %17 = freeze i32 %1
  switch i32 %17, label %20 [
    i32 -1, label %18
  ]
18:
  %19 = tail call i32 @llvm.abs.i32(i32 %1, i1 true)
  ret i32 %19
20:
  ret i32 %12
}
declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) #1
attributes #0 = { nounwind "target-cpu"="x86-64" }
!0 = distinct !{!0}
"""


def test_typed_pointers_and_constant_expressions(tmp_path: Path) -> None:
    path = file(tmp_path, TYPED_POINTERS)
    assert [run(path, [buffer("i32", [0]), n]).results for n in (0, -1)] == [[36], [1]]


def test_initial_bytes_of_a_global() -> None:
    nodes = next(iter(import_llvm_ir(TYPED_POINTERS, "k.ll").ops))
    assert isinstance(nodes, llvm.GlobalOp)
    data, pointers = nodes.initial_bytes()
    assert data == struct.pack("<qhxxffxxxx", 0, -3, 0, 0) + struct.pack(
        "<qhxxffxxxx", 0, 40, 0.1, 2.5
    )
    assert pointers == {0: ("nodes", 24)}


@pytest.mark.parametrize("generic", [False, True])
def test_an_imported_module_prints_and_reads_back(generic: bool) -> None:
    module = import_llvm_ir(TYPED_POINTERS, "k.ll")
    again = parse_module(make_context(), print_module(module, generic), "k.mlir")
    assert print_module(again) == print_module(module)


def test_the_two_zeros_stay_apart(tmp_path: Path) -> None:
    source = """define float @kernel(i1 %c) {
      %z = select i1 %c, float 0.000000e+00, float -0.000000e+00
      ret float %z }"""
    assert [repr(run(file(tmp_path, source), [c]).results) for c in (1, 0)] == ["[0.0]", "[-0.0]"]


def test_a_file_saved_on_windows(tmp_path: Path) -> None:
    (path := tmp_path / "K.LL").write_bytes(
        TYPED_POINTERS.replace("\n", "\r\n").encode("utf-8-sig")
    )
    assert print_module(transform(path)) == print_module(import_llvm_ir(TYPED_POINTERS, "k.ll"))


def test_only_what_the_kernel_needs_must_be_supported() -> None:
    source = (
        "define void @kernel() { ret void }\ndefine void @main() {\n fence seq_cst\n ret void }"
    )
    assert len(import_llvm_ir(source, "k.ll").body.block.ops) == 1
    with pytest.raises(
        NeuraError, match=r"k\.ll:3:2: error: the instruction 'fence' is not supported"
    ):
        import_llvm_ir(source, "k.ll", "main")


def _doubling_types() -> str:
    types = "".join(f"%t{k + 1} = type {{ %t{k}, %t{k} }}\n" for k in range(30))
    return f"%t0 = type {{ i8 }}\n{types}@g = global %t30 zeroinitializer"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("define i32 @f() {\n ret i32 %x\n}", "2:10: error: '%x' is not defined"),
        ("define i32 @f(i8 %x) {\n ret i32 %x\n}", "2:10: error: '%x' is used as i32 and as i8"),
        ("define void @f() {\n br label %no\n}", "2:2: error: '%no' is not a block to branch to"),
        ("define void @f() {\n %x = add i8 1, 2\n}", "3:1: error: the block '0' does not end"),
        (
            "define void @f() {\n %x = add float 1.0, 2.0\n ret void }",
            "2:2: error: 'llvm.add' does not apply to f32",
        ),
        ("define void @f() {\n ret void", "1:18: error: this '{' is never closed"),
        ("define void @f(<vscale x 4 x i8> %v) { ret void }", "1:17: error: scalable vectors"),
        ("@g = global [2 x i8] [i8 1]", "1:22: error: this constant does not have the members of"),
        ('target datalayout = "e-p:32:32"', "1:1: error: the target must be 64-bit"),
        ("@g = global " + "[1 x " * 100, "1:333: error: brackets nest more than 64 deep"),
        (_doubling_types(), r"\d+:\d+: error: this type has more than 10000 parts"),
        ("int main() {}", "1:1: error: expected a definition or a declaration, not 'int'"),
    ],
    ids=lambda text: text[:30],
)
def test_errors(source: str, message: str) -> None:
    with pytest.raises(NeuraError, match=rf"k\.ll:{message}"):
        import_llvm_ir(source, "k.ll")


def mutated(text: str, numbers: random.Random) -> str:
    """The text with a few words dropped, doubled, or replaced by others from it."""
    words = re.findall(r"[-\w.%@!#]+|\s+|.", text)
    for _ in range(numbers.randint(1, 3)):
        at, other = numbers.randrange(len(words)), numbers.choice(words)
        words[at] = numbers.choice(("", other, other, f"{words[at]} {other}", "-1", "0"))
    return "".join(words)


@pytest.mark.parametrize("name", ["switch_table", "vector_divide", None])
def test_damaged_files_are_read_or_refused_with_a_place(name: str | None) -> None:
    text = (KERNELS / name / "kernel.ll").read_text() if name else TYPED_POINTERS
    numbers, refused = random.Random(0), 0
    for _ in range(100):
        try:
            import_llvm_ir(mutated(text, numbers), "k.ll")
        except NeuraError as error:
            assert error.location is not None
            refused += 1
    assert 10 < refused < 100
