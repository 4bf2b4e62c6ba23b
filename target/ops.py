"""The op table: one definition for each op that takes a tile.

The dialect, the interpreter, the simulator, constant folding, the mapper and code generation
all read it. To add an op, call `register_op` before any IR is read.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Literal, NamedTuple

from . import arithmetic as a
from .arithmetic import Arithmetic, Function, exact, floating, integer, unsigned
from .special import SPECIAL_FUNCTIONS, special_arithmetic
from .types import Signature


class OpDef(NamedTuple):
    """An op: `neura.<name>` in the IR, and its name in capitals in instruction files."""

    name: str
    units: tuple[str, ...]
    """A tile needs all of these to run the op. Empty where each instance names its own."""
    sources: int | None
    """How many sources it takes, folded constants included; None for any number."""
    arithmetic: Arithmetic | None = None
    """The result, for an op that depends on nothing but its sources' payloads."""
    domain: Literal["int", "float", "any"] = "any"
    """Unless `any`, its sources share one such type, as does its result unless it compares."""
    kinds: tuple[str, ...] = ()
    """The variants of a comparison or cast."""
    kind_key: str = ""
    """The IR property that names the variant."""
    commutative: bool = False
    """Whether its first two sources may change places."""
    traps: bool = False
    memory: Literal["read", "write"] | None = None
    lanewise: bool = True
    """Whether the arithmetic, given vectors, applies to each lane."""
    circuit: Callable[..., Any] | None = None
    """For a plugin's op, its hardware: from a `rtl.units.stages.Stages` and the sources, as
    Amaranth values, to the result."""

    def opcode(self, kind: str = "") -> str:
        shown = f"_{kind}" if self.kind_key in ("cmpType", "cast_type") else ""
        return f"{self.name}{shown}".upper()

    def timing_names(self, units: Iterable[str] | None = None) -> list[str]:
        """The keys under which a file may give the op's timing, the most particular first."""
        own = self.units if units is None else units
        return [*(unit for unit in own if unit.startswith(("call-", "complex"))), self.name]

    @property
    def has_effects(self) -> bool:
        """Whether the op must be false in the rounds in which the source would not run it."""
        return self.traps or self.memory is not None


OPS: dict[str, OpDef] = {}
RIGHT_IDENTITIES = {
    **dict.fromkeys(("add", "sub", "or", "xor", "shl", "lshr", "ashr"), 0),
    "mul": 1,
    "div": 1,
    "and": -1,
}
"""For these integer ops, the second source with which the result is the first."""


def register_op(definition: OpDef) -> OpDef:
    """Adds an op to the table. Its name must be new."""
    if definition.name in OPS:
        raise ValueError(f"the op '{definition.name}' is already defined")
    OPS[definition.name] = definition
    return definition


def known_units() -> set[str]:
    """The units that the table's ops need."""
    return {unit for definition in OPS.values() for unit in definition.units}


def parse_opcode(opcode: str) -> tuple[OpDef, str] | None:
    """The op and kind that an instruction's opcode names."""
    if definition := OPS.get(opcode.lower()):
        return definition, ""
    name, _, kind = opcode.lower().partition("_")
    definition = OPS.get(name)
    return (definition, kind) if definition and kind in definition.kinds else None


@cache
def evaluator(name: str, signature: Signature) -> Function:
    """The function from an arithmetic op's source payloads to its result. It may raise `Trap`."""
    definition = OPS[name]
    if definition.arithmetic is None:
        raise ValueError(f"the op '{name}' is not arithmetic")
    if signature.result.lanes and definition.lanewise and signature.kind != "bitcast":
        return a.lanewise(definition.arithmetic, signature)
    return definition.arithmetic(signature)


_TABLE = [
    OpDef("add", ("add",), 2, integer(operator.add), "int", commutative=True),
    OpDef("sub", ("add",), 2, integer(operator.sub), "int"),
    OpDef("mul", ("mul",), 2, integer(operator.mul), "int", commutative=True),
    OpDef("mul_add", ("mul", "add"), 3, integer(lambda x, y, z: x * y + z), "int"),
    OpDef("div", ("div",), 2, integer(a.quotient), "int", traps=True),
    OpDef("rem", ("div",), 2, integer(a.remainder), "int", traps=True),
    OpDef("udiv", ("div",), 2, unsigned(a.quotient), "int", traps=True),
    OpDef("urem", ("div",), 2, unsigned(a.remainder), "int", traps=True),
    OpDef("fadd", ("fadd",), 2, floating(operator.add), "float", commutative=True),
    OpDef("fsub", ("fadd",), 2, floating(operator.sub), "float"),
    OpDef("fneg", ("fadd",), 1, exact(operator.neg), "float"),
    OpDef("fabs", ("fadd",), 1, exact(abs), "float"),
    OpDef("fmul", ("fmul",), 2, floating(operator.mul), "float", commutative=True),
    OpDef("fdiv", ("fdiv",), 2, floating(a.float_quotient), "float"),
    OpDef("fadd_fadd", ("fadd_fadd",), 3, a.chained(operator.add, operator.add), "float"),
    OpDef("fmul_fadd", ("fmul_fadd",), 3, a.chained(operator.mul, operator.add), "float"),
    OpDef("and", ("logic",), 2, exact(operator.and_), "int", commutative=True),
    OpDef("or", ("logic",), 2, exact(operator.or_), "int", commutative=True),
    OpDef("xor", ("logic",), 2, exact(operator.xor), "int", commutative=True),
    OpDef("not", ("logic",), 1, exact(lambda x: 0 if x else 1), "int"),
    OpDef("shl", ("shift",), 2, a.shift(operator.lshift, integer), "int"),
    OpDef("lshr", ("shift",), 2, a.shift(operator.rshift, unsigned), "int"),
    OpDef("ashr", ("shift",), 2, a.shift(operator.rshift, integer), "int"),
    OpDef("icmp", ("cmp",), 2, a.compare_ints, "int", a.INT_COMPARISONS, "cmpType"),
    OpDef("fcmp", ("cmp",), 2, a.compare_floats, "float", a.FLOAT_COMPARISONS, "cmpType"),
    OpDef("fmin", ("cmp",), 2, a.extreme(min), "float", ("minnum", "minimum"), "nan_semantic"),
    OpDef("fmax", ("cmp",), 2, a.extreme(max), "float", ("maxnum", "maximum"), "nan_semantic"),
    OpDef("smin", ("cmp",), 2, integer(min), "int", commutative=True),
    OpDef("smax", ("cmp",), 2, integer(max), "int", commutative=True),
    OpDef("umin", ("cmp",), 2, unsigned(min), "int", commutative=True),
    OpDef("umax", ("cmp",), 2, unsigned(max), "int", commutative=True),
    OpDef("abs", ("cmp",), 1, integer(abs), "int"),
    OpDef("sel", ("sel",), 3, exact(lambda condition, x, y: x if condition else y)),
    OpDef("cast", ("type_conv",), 1, a.cast, "any", tuple(a.CASTS), "cast_type"),
    OpDef("sext", ("type_conv",), 1, a.sign_extend),
    OpDef("zext", ("type_conv",), 1, a.zero_extend),
    OpDef("vadd", ("vfmul",), 2, integer(operator.add), "int", commutative=True),
    OpDef("vmul", ("vfmul",), 2, integer(operator.mul), "int", commutative=True),
    OpDef("vfadd", ("vfmul",), 2, floating(operator.add), "float", commutative=True),
    OpDef("vfmul", ("vfmul",), 2, floating(operator.mul), "float", commutative=True),
    OpDef("vector.reduce.add", ("vfmul",), 1, a.sum_lanes),
    OpDef("vector.extract", ("vfmul",), 2, exact(a.extract_lane)),
    OpDef("vector.insert", ("vfmul",), 3, exact(a.insert_lane), lanewise=False),
    OpDef("vector.slice", ("vfmul",), 2, a.slice_lanes, lanewise=False),
    OpDef("vector.concat", ("vfmul",), 2, exact(a.concatenate), lanewise=False),
    *(
        OpDef(name, (f"call-{name}",), sources, special_arithmetic(name, evaluator), "float")
        for name, sources in SPECIAL_FUNCTIONS.items()
    ),
    OpDef("part", (), 1, exact(lambda x: x)),  # one cycle of a distributed multi-cycle op
    OpDef("gep", ("add",), None),
    OpDef("load", ("mem",), 1, memory="read"),
    OpDef("store", ("mem",), 2, memory="write"),
    OpDef("memset", ("mem",), 3, memory="write"),
    OpDef("load_indexed", ("mem_indexed",), None, memory="read"),
    OpDef("store_indexed", ("mem_indexed",), None, memory="write"),
    OpDef("alloca", ("alloca",), None),
    OpDef("constant", ("constant",), 1),
    OpDef("grant_once", ("grant",), 1),
    OpDef("grant_always", ("grant",), 1),
    OpDef("grant_predicate", ("grant",), 2),
    OpDef("true_steer", ("grant",), 2),
    OpDef("false_steer", ("grant",), 2),
    OpDef("phi", ("phi",), None),
    OpDef("phi_start", ("phi",), 2),
    OpDef("carry", ("phi",), 3),
    OpDef("merge", ("phi",), 3),
    OpDef("invariant", ("phi",), 2),
    OpDef("return_value", ("return",), None),
    OpDef("return_void", ("return",), None),
    OpDef("loop_control", ("loop_control",), 4),
    OpDef("counter", ("counter",), 3),
    OpDef("extract_predicate", ("extract_predicate",), 1),
    OpDef("assert", ("cmp",), 1, traps=True),
    OpDef("call", (), None, traps=True),
    OpDef("fused_op", (), None),
]
for _definition in _TABLE:
    register_op(_definition)

BUILT_IN = frozenset(OPS)
"""The ops that no plugin has added."""
