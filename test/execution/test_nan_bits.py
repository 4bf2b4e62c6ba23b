"""Moving a NaN changes none of its bits, whether or not it signals."""

from pathlib import Path

import numpy as np
import pytest
from helpers import buffer, run, transform

from neura.dialects.printer import print_module
from neura.driver import api
from neura.target.arithmetic import from_bits, wrap
from neura.target.instructions.model import Immediate
from neura.target.instructions.operands import operand_text, parse_operand
from neura.target.types import ValueType

NANS = {
    32: [0x7F800001, 0xFFA12345, 0x7FC00002, 0x7FBFFFFF],
    64: [0x7FF0000000000001, 0xFFF4000012345678, 0x7FF8000000000002, 0x7FF7FFFFFFFFFFFF],
}
both_widths = pytest.mark.parametrize("bits", NANS)


def integers(bits: int, numbers: list[int]) -> dict:
    return buffer(f"i{bits}", [wrap(number, bits) for number in numbers])


def assert_writes(source: str | Path, args: list, wanted: dict) -> None:
    """The last argument becomes `wanted`: as read, as printed and read again, and on the array."""
    loaded = api.load(source) if isinstance(source, Path) else api.parse(source)
    outcomes = [run(source, args), run(print_module(transform(source)), args)]
    for outcome in (*outcomes, loaded.compile().program.simulate(args)):
        assert outcome.args[-1]["data"] == wanted["data"]


@both_widths
def test_copies_and_changes_of_sign(tmp_path: Path, bits: int) -> None:
    type, f = ("float", "f") if bits == 32 else ("double", "")
    (source := tmp_path / "k.c").write_text(f"""
    void kernel({type} *restrict a, int n, {type} *restrict b) {{
      {type} last = a[3];
      for (int i = 0; i < n; i++) {{
        {type} x = a[i];
        b[5 * i] = i & 1 ? x : last;
        b[5 * i + 1] = last;
        b[5 * i + 2] = -x;
        b[5 * i + 3] = __builtin_fabs{f}(x);
        b[5 * i + 4] = __builtin_copysign{f}(x, last);
        last = x;
      }}
    }}""")
    nans, sign, wanted = NANS[bits], 1 << bits - 1, list[int]()
    for i, x in enumerate(nans):
        last = nans[i - 1]
        wanted += [x if i & 1 else last, last, x ^ sign, x & ~sign, x & ~sign | last & sign]
    args = [integers(bits, nans), 4, integers(bits, [0] * 20)]
    assert_writes(source, args, integers(bits, wanted))


@both_widths
def test_literals_and_initializers_in_mlir(bits: int) -> None:
    a, b, c, d = (f"{nan:#x}" for nan in NANS[bits])
    f, i = f"f{bits}", f"i{bits}"
    source = f"""
    memref.global "private" constant @table : memref<2x{f}> = dense<[{a}, {b}]>
    memref.global "private" constant @splat : memref<2x{f}> = dense<{d}>
    func.func @kernel(%out: memref<2x3x{i}>) {{
      %table = memref.get_global @table : memref<2x{f}>
      %splat = memref.get_global @splat : memref<2x{f}>
      %one = arith.constant {a} : {f}
      %other = arith.constant {c} : {f}
      affine.for %k = 0 to 2 {{
        %x = affine.load %table[%k] : memref<2x{f}>
        %y = affine.load %splat[%k] : memref<2x{f}>
        %odd = arith.index_cast %k : index to i1
        %z = arith.select %odd, %one, %other : {f}
        %xi = arith.bitcast %x : {f} to {i}
        %yi = arith.bitcast %y : {f} to {i}
        %zi = arith.bitcast %z : {f} to {i}
        affine.store %xi, %out[%k, 0] : memref<2x3x{i}>
        affine.store %yi, %out[%k, 1] : memref<2x3x{i}>
        affine.store %zi, %out[%k, 2] : memref<2x3x{i}>
      }}
      return
    }}"""
    wanted = integers(bits, [NANS[bits][k] for k in (0, 3, 2, 1, 3, 0)])
    assert_writes(source, [integers(bits, [0] * 6)], wanted)


def test_literals_and_initializers_in_llvm_ir(tmp_path: Path) -> None:
    (source := tmp_path / "k.ll").write_text("""
    @table = constant [2 x float] [float 0x7FF0000020000000, float 0xFFF42468A0000000]
    define void @kernel(ptr %out) {
      %both = load <2 x float>, ptr @table
      store <2 x float> %both, ptr %out
      %third = getelementptr float, ptr %out, i64 2
      store <2 x float> <float 0x7FF8000040000000, float 0x7FF7FFFFE0000000>, ptr %third
      %fifth = getelementptr float, ptr %out, i64 4
      store float 0x7FF0000020000000, ptr %fifth
      ret void
    }""")
    assert_writes(source, [integers(32, [0] * 5)], integers(32, [*NANS[32], NANS[32][0]]))


@both_widths
def test_numpy_scalars(bits: int) -> None:
    f = f"f{bits}"
    module = api.parse(f"""
    func.func @kernel(%x: {f}, %out: memref<1x{f}>) -> i{bits} {{
      affine.for %k = 0 to 1 {{ affine.store %x, %out[%k] : memref<1x{f}> }}
      %bits = arith.bitcast %x : {f} to i{bits}
      return %bits : i{bits}
    }}""")
    compiled = module.compile()
    scalars = np.array(NANS[bits], f"uint{bits}").view(f"float{bits}")
    for nan, scalar in zip(NANS[bits], scalars, strict=True):
        for call in (module.interpret, compiled.simulate):
            outcome = call(scalar, np.zeros(1, scalar.dtype))
            assert outcome.results == [wrap(nan, bits)]
            assert outcome.args[1].tobytes() == scalar.tobytes()


def test_numpy_scalars_as_lanes() -> None:
    module = api.parse("""
    func.func @kernel(%x: vector<4xf32>) -> vector<4xi32> {
      %bits = llvm.bitcast %x : vector<4xf32> to vector<4xi32>
      return %bits : vector<4xi32>
    }""")
    (lanes,) = module.interpret(list(np.array(NANS[32], np.uint32).view(np.float32))).results
    assert list(lanes) == [wrap(nan, 32) for nan in NANS[32]]


@both_widths
def test_literals_in_instruction_files(bits: int) -> None:
    type = ValueType("float", bits)
    for nan in NANS[bits]:
        text = operand_text(Immediate(from_bits(nan, type)), type)
        assert text == f"#0x{nan:X}"
        assert operand_text(parse_operand(text, type), type) == text


def test_arithmetic_and_conversions_quiet_a_nan() -> None:
    source = """
    func.func @kernel(%bits: i32) -> (i32, i64, i1) {
      %x = arith.bitcast %bits : i32 to f32
      %sum = arith.addf %x, %x : f32
      %wide = arith.extf %x : f32 to f64
      %a = arith.bitcast %sum : f32 to i32
      %b = arith.bitcast %wide : f64 to i64
      %signals = "llvm.intr.is.fpclass"(%x) <{bit = 1 : i32}> : (f32) -> i1
      return %a, %b, %signals : i32, i64, i1
    }"""
    assert run(source, [0x7F800001]).results == [0x7FC00001, 0x7FF8000020000000, 1]
