# ruff: noqa: E501
import itertools
from pathlib import Path

import pytest
from helpers import KERNELS, assert_same_behaviour, buffer, transform
from llvm_helpers import checked, count, file

from neura.support.errors import NeuraError

LEGALIZE = "--legalize-llvm"
NUMBERS = buffer("i32", [(k * 37) % 23 - 9 for k in range(40)])
NO_VECTORS = "tile_defaults: {fu_types: [add, mul, logic, shift, cmp, sel, mem, type_conv]}"


def _edge_values(bits: int) -> list[int]:
    return [0, 1, -1, 5, 37, -(1 << bits - 1), (1 << bits - 1) - 1]


@pytest.mark.parametrize("bits", [16, 24, 64])
@pytest.mark.parametrize(
    ("name", "operands"),
    [
        *((name, 1) for name in ("ctpop", "ctlz", "cttz", "bswap", "bitreverse")),
        *((f"{s}{name}", 2) for s in "su" for name in ("add.sat", "sub.sat", "cmp")),
        *((name, 3) for name in ("fshl", "fshr")),
    ],
)
def test_integer_intrinsics(name: str, operands: int, bits: int) -> None:
    type, names = f"i{bits}", [f"%x{k}" for k in range(operands)]
    source = f"""
    func.func @kernel({", ".join(f"{x}: {type}" for x in names)}) -> {type} {{
      %r = "llvm.intr.{name}"({", ".join(names)}) : ({", ".join([type] * operands)}) -> {type}
      return %r : {type}
    }}"""
    inputs = list(itertools.product(_edge_values(bits), repeat=operands))[:: operands**2 // 2 + 1]
    assert "llvm.intr" not in str(assert_same_behaviour(source, LEGALIZE, *map(list, inputs)))


@pytest.mark.parametrize("name", [s + op for s in "su" for op in ("add", "sub", "mul")])
def test_overflow_intrinsics(name: str) -> None:
    source = f"""
    func.func @kernel(%a: i8, %b: i8) -> (i8, i1) {{
      %r = "llvm.intr.{name}.with.overflow"(%a, %b) : (i8, i8) -> !llvm.struct<(i8, i1)>
      %value = llvm.extractvalue %r[0] : !llvm.struct<(i8, i1)>
      %flag = llvm.extractvalue %r[1] : !llvm.struct<(i8, i1)>
      return %value, %flag : i8, i1
    }}"""
    inputs = map(list, itertools.product(_edge_values(8), repeat=2))
    assert "llvm." not in str(assert_same_behaviour(source, LEGALIZE, *inputs))


def test_float_classes(tmp_path: Path) -> None:
    tests = " | ".join(
        f"__builtin_isfpclass(x[i], {m}) << {k}" for k, m in enumerate((264, 144, 67, 548))
    )
    c = f"int kernel(int n, int m, float *x, int *y) {{ for (int i = 0; i < n; i++) y[i] = {tests}; return 0; }}"
    values = [0.0, -0.0, 1.5, -2.0, 1e-40, -1e-40, float("inf"), float("-inf"), float("nan")]
    module = checked(tmp_path, c, LEGALIZE, [9, 0, buffer("f32", values), NUMBERS])
    assert "fpclass" not in str(module)


def test_calls_structs_and_switches(tmp_path: Path) -> None:
    c = """
    #define CALLED __attribute__((noinline))
    struct pair { long a; double b; };
    struct big { int v[12]; };
    CALLED struct pair make(int x) { if (x < 0) return (struct pair){7, 0.5}; return (struct pair){x, 2.0 * x}; }
    CALLED int spoil(struct big copy, int k) { copy.v[k & 7] += 100; return copy.v[3]; }
    int kernel(int n, int m, int *a) {
      int sum = 0;
      for (int i = 0; i < n; i++) {
        struct pair p = make(a[i]);
        switch (a[i] & 7) {
          case 0: case 5: sum += p.a; break;
          case 1: sum ^= (int)p.b;
          case 2: a[i] = spoil(*(struct big *)a, i); break;
          case 3: case 4: case 6: case 7: sum++; break;
          default: __builtin_unreachable();
        }
      }
      return sum;
    }"""
    module = checked(tmp_path, c, LEGALIZE, [30, 0, NUMBERS])
    kernel = str(list(module.ops)[-1])
    assert not any(word in kernel for word in ("llvm.call", "switch", "tvalue", "unreachable"))


@pytest.mark.parametrize(
    ("statement", "element"),
    [
        ("__builtin_memset(a, m, n)", "i8"),
        ("__builtin_memset(a, m, 4L * n)", "i32"),
        ("__builtin_memset(a, 1, 80)", "i64"),
        ("__builtin_memcpy(a, a + 20, 2L * n)", "i16"),
        ("__builtin_memmove(a + 1, a, 4L * n)", "i32"),
        ("__builtin_memmove(a, a + 1, 8L * n)", "i64"),
        ("__builtin_memmove(a + 2, a + m, 4L * n)", "i32"),
        ("__builtin_memmove(a + 1, a, 23)", "i64"),
    ],
)
def test_transfers_use_the_widest_element(tmp_path: Path, statement: str, element: str) -> None:
    c = f"int kernel(int n, int m, int *a) {{ {statement}; return 0; }}"
    inputs = [[n, m, NUMBERS] for n, m in ((0, 1), (7, 1), (9, 3))]
    stores = [
        op for op in checked(tmp_path, c, LEGALIZE, *inputs).walk() if op.name == "llvm.store"
    ]
    assert str(stores[0].operands[0].type) == element


def test_a_call_with_branches_inside_a_structured_loop() -> None:
    source = """
    func.func @clip(%x: i32) -> i32 {
      %zero = arith.constant 0 : i32
      %low = arith.cmpi slt, %x, %zero : i32
      cf.cond_br %low, ^bb1, ^bb2
    ^bb1:
      return %zero : i32
    ^bb2:
      return %x : i32
    }
    func.func @kernel(%a: memref<40xi32>) {
      affine.for %i = 0 to 40 {
        %x = affine.load %a[%i] : memref<40xi32>
        %y = func.call @clip(%x) : (i32) -> i32
        affine.store %y, %a[%i] : memref<40xi32>
      }
      return
    }"""
    after = assert_same_behaviour(
        source, f"{LEGALIZE} --raise-to-affine", [NUMBERS | {"shape": [40]}]
    )
    assert count(after, "func.call") == count(after, "scf.execute_region") == 0


@pytest.mark.parametrize("array_text", ["{}", NO_VECTORS])
def test_vector_ops_that_the_array_lacks(tmp_path: Path, array_text: str) -> None:
    source = """
    define i32 @kernel(ptr %p, i32 %k) {
      %v = load <4 x i32>, ptr %p
      %turned = shufflevector <4 x i32> %v, <4 x i32> <i32 1, i32 2, i32 3, i32 4>, <4 x i32> <i32 3, i32 5, i32 0, i32 1>
      %changed = insertelement <4 x i32> %turned, i32 50, i32 %k
      store <4 x i32> %changed, ptr %p
      %positive = icmp sgt <4 x i32> %changed, zeroinitializer
      %mask = bitcast <4 x i1> %positive to i4
      %wide = zext i4 %mask to i32
      %most = call i32 @llvm.vector.reduce.smin.v4i32(<4 x i32> %changed)
      %r = mul i32 %most, %wide
      ret i32 %r
    }"""
    (array := tmp_path / "array.yaml").write_text(array_text)
    inputs = [[NUMBERS, k] for k in range(4)]
    text = str(assert_same_behaviour(file(tmp_path, source), LEGALIZE, *inputs, array=array))
    assert "shufflevector" not in text and "reduce" not in text
    assert ("vector<" in text) == (array_text == "{}")


def test_a_pure_call_with_a_unit_stays(tmp_path: Path) -> None:
    (array := tmp_path / "array.yaml").write_text("tile_defaults: {fu_types: [add, call-lut]}")
    module = transform(KERNELS / "activation" / "kernel.c", LEGALIZE, array)
    assert [op.callee_name for op in module.walk() if op.name == "llvm.call"] == ["lut"]


@pytest.mark.parametrize(
    ("c", "message"),
    [
        (
            "int f(int n) {\n return n < 2 ? n : f(n - 1) * f(n - 2); }\nint kernel(int n) { return f(n); }",
            "2:.*'f' is recursive",
        ),
        ("int rand(void);\nint kernel(void) { return rand(); }", "2:27: error: 'rand' has no body"),
        ("int kernel(int (*f)(int)) {\n return f(1); }", "2:9: error: a call through a pointer"),
        (
            "int kernel(int n) {\n volatile int a[n]; return a[1]; }",
            "2:2: error: a local array needs a constant size",
        ),
        (
            "long kernel(void) {\n return __builtin_readcyclecounter(); }",
            "2:9: error: the intrinsic 'llvm.readcyclecounter' is not",
        ),
    ],
)
def test_refusals_name_the_cause_and_the_line(tmp_path: Path, c: str, message: str) -> None:
    with pytest.raises(NeuraError, match=rf"k\.c:{message}"):
        transform(file(tmp_path, c, ".c"), LEGALIZE)


def test_calls_that_multiply_are_refused_before_they_are_inlined(tmp_path: Path) -> None:
    lines = ["define void @f0() { ret void }"]
    lines += [
        f"define void @f{k + 1}() {{\ncall void @f{k}()\ncall void @f{k}()\nret void }}"
        for k in range(40)
    ]
    with pytest.raises(NeuraError, match="inlining this call would give more than 200000 ops"):
        transform(file(tmp_path, "\n".join(lines)), "--legalize-llvm=function=f40")
