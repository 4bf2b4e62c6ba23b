"""Each llvm op that computes a value parses, runs, and compiles to the same result."""

import pytest

from neura.dialects import llvm
from neura.dialects.llvm.arithmetic import FLOATS, ComputeOp
from neura.driver import api

ARGUMENTS = {"%i": "i32", "%j": "i32", "%x": "f32", "%y": "f32", "%d": "f64", "%l": "i64"}
VALUES = {"%v": "vector<2xi32>", "%w": "vector<2xf32>", "%c": "i1", "%p": "!llvm.ptr"}
PAIR = "!llvm.struct<(i32, i1)>"
SHAPES = {
    "trunc": ("%l", "i32"),
    "sext|zext": ("%i", "i64"),
    "fpext": ("%x", "f64"),
    "fptrunc": ("%d", "f32"),
    "fptosi|fptoui|bitcast": ("%x", "i32"),
    "sitofp|uitofp": ("%i", "f32"),
    "lround|llround|lrint|llrint": ("%d", "i64"),
    "inttoptr": ("%l", "!llvm.ptr"),
    "ptrtoint": ("%p", "i64"),
    "address": ("%p", "!llvm.ptr"),
    "select": ("%c %i %j", "i32"),
    "icmp": ("%i %j", "i1", "predicate = 2 : i64"),
    "fcmp": ("%x %y", "i1", "predicate = 4 : i64"),
    "fpclass": ("%x", "i1", "bit = 256 : i32"),
    "scmp|ucmp": ("%i %j", "i32"),
    "powi|ldexp": ("%x %j", "f32"),
    "abs|ctlz|cttz": ("%i", "i32"),
    "overflow": ("%i %j", PAIR),
    "extractelement": ("%v %c", "i32"),
}


def shape_of(name: str) -> tuple[str, ...] | None:
    """The operands, result type and properties of one use of an op."""
    kind, last = llvm.OPS[name], name.rpartition(".")[2]
    if ".reduce." in name:
        floats = "%x %w" if last in ("fadd", "fmul") else "%w"
        return (floats, "f32") if last.startswith("f") else ("%v", "i32")
    if last == "addrspacecast":  # other address spaces are refused
        return None
    if name == "llvm.intr.trunc":
        return "%x", "f32"
    if shape := next((shape for key, shape in SHAPES.items() if last in key.split("|")), None):
        return shape
    if not issubclass(kind, ComputeOp):
        return None
    operands, type = (
        (["%x", "%y", "%x"], "f32") if kind.accepts == FLOATS else (["%i", "%j", "%j"], "i32")
    )
    return " ".join(operands[: kind.operand_count]), type


@pytest.mark.parametrize("name", [name for name in llvm.OPS if shape_of(name)])
def test_op(name: str) -> None:
    operands, type, properties = (*(shape_of(name) or ()), "")[:3]
    types = ", ".join((ARGUMENTS | VALUES)[each] for each in operands.split())
    finish = {
        PAIR: (f"llvm.extractvalue %r[0] : {PAIR}", "i32"),
        "!llvm.ptr": ("llvm.ptrtoint %r : !llvm.ptr to i64", "i64"),
    }
    last, result = finish.get(type, (f"llvm.freeze %r : {type}", type))
    module = api.parse(f"""
    llvm.func @kernel({", ".join(f"{x}: {t}" for x, t in ARGUMENTS.items())}) -> {result} {{
      %v = llvm.bitcast %l : i64 to vector<2xi32>
      %w = llvm.sitofp %v : vector<2xi32> to vector<2xf32>
      %c = llvm.trunc %i : i32 to i1
      %p = llvm.inttoptr %l : i64 to !llvm.ptr
      %r = "{name}"({", ".join(operands.split())}) <{{{properties}}}> : ({types}) -> {type}
      %s = {last}
      llvm.return %s : {result}
    }}""")
    assert str(api.parse(str(module))) == str(module)
    args = (29, 3, 0.75, 2.5, 6.5, 5 << 32 | 12)
    lowered = module.run_passes("--assign-accelerator --lower-llvm-to-neura")
    wanted = pytest.approx(module.interpret(*args).results, rel=1e-6)
    assert lowered.interpret(*args).results == wanted
    if sum(1 for _ in lowered.ir.walk()) < 25:  # mapping the math functions is tested with them
        assert module.compile().simulate(*args).results == wanted
