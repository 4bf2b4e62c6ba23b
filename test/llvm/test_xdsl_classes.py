"""Our llvm ops and types are xDSL's, whether they were parsed or built with its constructors."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pytest
from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    DenseArrayBase,
    IntegerAttr,
    StringAttr,
    VectorType,
    f32,
    f64,
    i1,
    i32,
    i64,
)
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Attribute, Block, Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import Rewriter

from neura.dialects.llvm import OPS
from neura.dialects.printer import attribute_text
from neura.dialects.verifier import verify
from neura.driver import api
from neura.transforms.patterns import apply_patterns

PROGRAM = """
llvm.mlir.global internal @g(7 : i32) {addr_space = 0 : i32} : i32
llvm.func internal @twice(%a: i32) -> i32 {
  %b = llvm.add %a, %a : i32
  llvm.return %b : i32
}
llvm.func @kernel(%i: i32, %j: i32, %x: f32, %y: f32, %d: f64, %l: i64, %p: !llvm.ptr) -> RESULT {
  %c = llvm.trunc %i : i32 to i1
  %v = llvm.bitcast %l : i64 to vector<2xi32>
  %w = llvm.sitofp %v : vector<2xi32> to vector<2xf32>
  %s = llvm.load %p : !llvm.ptr -> !llvm.struct<(i32, i32)>
  BODY
}"""
ARGUMENTS = (29, 3, 0.75, 2.5, 6.5, 5 << 32 | 12, {"type": "i32", "data": [4, 9, 16]})
PTR, PAIR = llvm.LLVMPointerType(), "!llvm.struct<(i32, i32)>"
SHARED = {kind.name: kind for kind in llvm.LLVM.operations if kind.name in OPS}
NSW = llvm.OverflowAttr([llvm.OverflowFlag.NO_SIGNED_WRAP])
FLAGS = llvm.FastMathAttr([FastMathFlag.REASSOC, FastMathFlag.NO_NANS])
SECOND, SWAP = DenseArrayBase.from_list(i64, [1]), DenseArrayBase.from_list(i32, [1, 0])
LOAD = "%t = llvm.load %r : !llvm.ptr -> i32"
LANE = "%t = llvm.extractelement %r[%c : i1] : vector<2xi32>"
ADDRESS = "%t = llvm.ptrtoint %r : !llvm.ptr to i64"

# By op names: MLIR's text after the name, the result of the function, the arguments of xDSL's
# constructor (with values by their names in PROGRAM), and the ops that turn %r into %t.
ROWS: dict[str, Any] = {
    "add sub mul shl": (" %i, %j overflow<nsw> : i32", "i32", lambda v: [v.i, v.j, {}, NSW]),
    "udiv sdiv urem srem and or xor lshr ashr": (" %i, %j : i32", "i32", lambda v: [v.i, v.j]),
    "trunc": (" %l : i64 to i32", "i32", lambda v: [v.l, i32]),
    "zext sext": (" %i : i32 to i64", "i64", lambda v: [v.i, i64]),
    "bitcast sitofp": (" %i : i32 to f32", "f32", lambda v: [v.i, f32]),
    "fpext": (" %x : f32 to f64", "f64", lambda v: [v.x, f64]),
    "fptrunc": (" %d : f64 to f32", "f32", lambda v: [v.d, f32]),
    "inttoptr": (" %l : i64 to !llvm.ptr", "i64", lambda v: [v.l], ADDRESS),
    "ptrtoint": (
        " %p : !llvm.ptr to i64",
        "i1",
        lambda v: [v.p],
        '%t = llvm.icmp "eq" %r, %l : i64',
    ),
    "icmp": (' "slt" %i, %j : i32', "i1", lambda v: [v.i, v.j, IntegerAttr(2, i64)]),
    "fcmp": (' "olt" %x, %y : f32', "i1", lambda v: [v.x, v.y, "olt"]),
    "select": (" %c, %i, %j : i1, i32", "i32", lambda v: [v.c, v.i, v.j]),
    "fadd fsub fmul fdiv frem": (
        " %x, %y {fastmathFlags = #llvm.fastmath<nnan, reassoc>} : f32",
        "f32",
        lambda v: [v.x, v.y, FLAGS],
    ),
    "fneg": (" %x : f32", "f32", lambda v: [v.x]),
    "intr.fabs": ("(%x) : (f32) -> f32", "f32", lambda v: [v.x, f32]),
    "intr.ceil intr.floor intr.sqrt intr.exp intr.exp2 intr.log intr.log2 intr.sin intr.cos": (
        "(%x) : (f32) -> f32",
        "f32",
        lambda v: [v.x],
    ),
    "intr.maxnum intr.minnum intr.copysign intr.pow": (
        "(%x, %y) : (f32, f32) -> f32",
        "f32",
        lambda v: [v.x, v.y],
    ),
    "intr.fma": ("(%x, %y, %x) : (f32, f32, f32) -> f32", "f32", lambda v: [v.x, v.y, v.x]),
    "intr.vector.reduce.fadd intr.vector.reduce.fmul": (
        '"(%x, %w) : (f32, vector<2xf32>) -> f32',
        "f32",
        lambda v: [v.x, v.w],
    ),
    "mlir.constant": ("(5 : i64) : i64", "i64", lambda v: [IntegerAttr(5, i64), i64]),
    "mlir.undef": (" : i32", "i32", lambda v: [i32]),
    "mlir.zero": (" : !llvm.ptr", "i64", lambda v: [], ADDRESS),
    "mlir.addressof": (" @g : !llvm.ptr", "i32", lambda v: ["g", PTR], LOAD),
    "getelementptr": (
        " %p[2] : (!llvm.ptr) -> !llvm.ptr, i32",
        "i32",
        lambda v: [v.p, [2], i32],
        LOAD,
    ),
    "load": (" %p : !llvm.ptr -> i32", "i32", lambda v: [v.p, i32]),
    "store": (" %i, %p : i32, !llvm.ptr", "", lambda v: [v.i, v.p]),
    "alloca": (
        " %n x i32 {alignment = 32 : i64} : (i32) -> !llvm.ptr",
        "i32",
        lambda v: [v.n, i32],
        f"llvm.store %i, %r : i32, !llvm.ptr\n{LOAD}",
    ),
    "extractvalue": (f" %s[1] : {PAIR}", "i32", lambda v: [SECOND, v.s, i32]),
    "insertvalue": (
        f" %i, %s[1] : {PAIR}",
        "i32",
        lambda v: [SECOND, v.s, v.i],
        f"%t = llvm.extractvalue %r[1] : {PAIR}",
    ),
    "insertelement": (" %i, %v[%c : i1] : vector<2xi32>", "i32", lambda v: [v.v, v.i, v.c], LANE),
    "shufflevector": (
        " %v, %v [1, 0] : vector<2xi32>",
        "i32",
        lambda v: [v.v, v.v, SWAP, VectorType(i32, [2])],
        LANE,
    ),
    "call": (" @twice(%i) : (i32) -> i32", "i32", lambda v: ["twice", v.i]),
    "intr.stacksave": (" : !llvm.ptr", "i32", lambda v: [], "%t = llvm.freeze %i : i32"),
    "intr.stackrestore": (" %p : !llvm.ptr", "", lambda v: [v.p]),
}
CASES = {f"llvm.{name}": row for names, row in ROWS.items() for name in names.split()}
KEYWORDS = {"llvm.call": {"return_type": i32}, "llvm.mlir.zero": {"result_types": [PTR]}}
REBUILT: dict[str, Callable[[Any], Operation]] = {
    "llvm.br": lambda op: llvm.BrOp(op.successor, *op.arguments),
    "llvm.cond_br": lambda op: llvm.CondBrOp(
        op.cond, op.then_block, op.then_arguments, op.else_block, op.else_arguments
    ),
    "llvm.return": lambda op: llvm.ReturnOp(op.arg),
    "llvm.unreachable": lambda op: llvm.UnreachableOp(),
    "llvm.mlir.global": lambda op: llvm.GlobalOp(
        op.global_type, op.sym_name, op.linkage, value=op.value
    ),
    "llvm.func": lambda op: llvm.FuncOp(
        op.sym_name, op.function_type, op.linkage, op.CConv, body=op.body.clone()
    ),
}
BRANCHES = """
  llvm.cond_br %c, ^odd(%j : i32), ^even
^odd(%k: i32):
  %r = llvm.call @twice(%k) : (i32) -> i32
  llvm.br ^end(%r : i32)
^even:
  llvm.unreachable
^end(%t: i32):
  llvm.return %t : i32"""


def program(body: str, result: str) -> api.Module:
    body = f"%n = llvm.mlir.constant(1 : i32) : i32\n{body}"
    return api.parse(PROGRAM.replace("RESULT", result).replace("BODY", body))


def entry_of(module: api.Module) -> Block:
    return list(module.ir.ops)[-1].regions[0].blocks[0]


def assert_alike(built: api.Module, parsed: api.Module) -> None:
    verify(built.ir)
    assert str(built) == str(parsed)
    wanted = parsed.interpret(*ARGUMENTS)
    assert built.interpret(*ARGUMENTS).results == wanted.results
    lowered = built.run_passes("--assign-accelerator --lower-llvm-to-neura")
    assert lowered.interpret(*ARGUMENTS).results == pytest.approx(wanted.results, rel=1e-6)
    if sum(1 for _ in lowered.ir.walk()) < 30:  # mapping the math functions is tested with them
        assert built.compile().simulate(*ARGUMENTS).results == pytest.approx(wanted.results)


def test_the_tables_have_every_shared_op() -> None:
    assert CASES.keys() | REBUILT.keys() == SHARED.keys()


@pytest.mark.parametrize("name", CASES)
def test_a_parsed_op_is_xdsls_and_a_built_op_is_ours(name: str) -> None:
    text, result, arguments, *rest = CASES[name]
    line = ("%r = " if result else "") + ('"' if text.startswith('"') else "") + name + text
    finish = (
        rest[0]
        if rest
        else f"%t = llvm.freeze %r : {result}"
        if result
        else LOAD.replace("%r", "%p")
    )
    body = f"{line}\n{finish}\nllvm.return %t : {result or 'i32'}"
    parsed, built = (program(body, result or "i32") for _ in range(2))
    *earlier, old = list(entry_of(built).ops)[:6]
    assert isinstance(old, SHARED[name])
    values = [*entry_of(built).args, *(op.results[0] for op in earlier)]
    named = SimpleNamespace(**dict(zip("ijxydlpcvwsn", values, strict=True)))
    new = SHARED[name](*arguments(named), **KEYWORDS.get(name, {}))
    definition = SHARED[name].get_irdl_definition()
    for accessor in (*dict(definition.operands), *definition.accessor_names):
        assert getattr(old, accessor) == getattr(new, accessor)
    assert [getattr(old, accessor) for accessor in dict(definition.results)] == [
        *(old.results or [None] * len(definition.results))
    ]
    Rewriter.replace_op(old, new)
    assert_alike(built, parsed)


@pytest.mark.parametrize("name", REBUILT)
def test_control_and_symbols_can_be_rebuilt_from_their_accessors(name: str) -> None:
    parsed, built = (program(BRANCHES, "i32") for _ in range(2))
    found = [op for op in built.ir.walk() if isinstance(op, SHARED[name])]
    assert found
    for old in found:
        Rewriter.replace_op(old, REBUILT[name](old))
    assert_alike(built, parsed)


@pytest.mark.parametrize(
    "line",
    [
        "llvm.select %1, %0, %0 : vector<2xi1>, vector<2xi64>",
        "llvm.getelementptr %arg0[%0] : (!llvm.ptr, vector<2xi64>) -> vector<2x!llvm.ptr>, i32",
        "llvm.shufflevector %1, %1 [-1, 3, 0] : vector<2xi1>",
        "llvm.mlir.addressof @f : !llvm.ptr<1>",
        "llvm.alloca %arg1 x !llvm.struct<packed (i8, ptr)> : (i64) -> !llvm.ptr",
    ],
)
def test_forms_that_xdsls_ops_may_lack_are_read(line: str) -> None:
    module = api.parse(f"""llvm.func @f(%arg0: !llvm.ptr, %arg1: i64) {{
      %0 = llvm.mlir.zero : vector<2xi64>
      %1 = llvm.mlir.zero : vector<2xi1>
      %2 = {line}
      llvm.return
    }}""")
    assert line in str(module)


def test_an_ordinary_pattern() -> None:
    class DoubleByShift(RewritePattern):
        @op_type_rewrite_pattern
        def match_and_rewrite(self, op: llvm.AddOp, rewriter: PatternRewriter) -> None:
            one = llvm.ConstantOp(IntegerAttr(1, i32), op.res.type)
            assert op.overflowFlags == IntegerAttr(0, i32)
            rewriter.replace(op, [one, llvm.ShlOp(op.lhs, one.result, overflow=op.overflowFlags)])

    module = program(BRANCHES, "i32")
    assert apply_patterns(module.ir, DoubleByShift())
    assert "llvm.shl" in str(module) and "llvm.add " not in str(module)
    assert module.compile().simulate(*ARGUMENTS).results == [6]


NESTED = llvm.LLVMArrayType(2, llvm.LLVMStructType.from_type_list([PTR, i1]))


@pytest.mark.parametrize(
    ("text", "attribute"),
    [
        ("!llvm.ptr", PTR),
        ("!llvm.void", llvm.LLVMVoidType()),
        ("!llvm.array<2 x struct<(ptr, i1)>>", NESTED),
        ("!llvm.func<void (ptr, ...)>", llvm.LLVMFunctionType([PTR], None, True)),
        ("#llvm.fastmath<nnan, reassoc>", FLAGS),
        ("#llvm.fastmath<fast>", llvm.FastMathAttr("fast")),
        ("#llvm.overflow<nsw, nuw>", llvm.OverflowAttr.from_int(3)),
    ],
)
def test_types_and_flags_are_xdsls(text: str, attribute: Attribute) -> None:
    assert api.parse(f"module attributes {{a.b = {text}}} {{}}").ir.attributes["a.b"] == attribute
    assert attribute_text(attribute) == text


@pytest.mark.parametrize("body", ["packed (i32)", "opaque"])
def test_the_structs_that_xdsl_lacks_are_distinct(body: str) -> None:
    text = f'!llvm.struct<"s", {body}>'
    type = api.parse(f"module attributes {{a.b = {text}}} {{}}").ir.attributes["a.b"]
    assert isinstance(type, llvm.LLVMStructType) and attribute_text(type) == str(type) == text
    assert type != llvm.LLVMStructType(StringAttr("s"), type.types)


def test_a_signature_is_read_without_xdsls_dialect_and_becomes_its_types(tmp_path: Path) -> None:
    script = """if True:
        import sys
        from neura.dialects.context import make_context
        from neura.dialects.parser import parse_module
        text = "func.func private @f(!llvm.ptr) attributes {CConv = #llvm.cconv<ccc>}"
        (type,) = parse_module(make_context(), text).ops.first.function_type.inputs
        assert "xdsl.dialects.llvm" not in sys.modules
        from neura.dialects.llvm import PTR, LLVMPointerType
        assert type == PTR and isinstance(type, LLVMPointerType)"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)
