"""Says which row of the op table an op of any dialect means.

Lowering, the interpreter, constant folding and the analyses all go through this, so `llvm.add`,
`arith.addi` and `neura.add` have one arithmetic. Ops are matched by name, to load no dialect.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from xdsl.dialects.builtin import (
    AnyFloat,
    DenseIntOrFPElementsAttr,
    IndexType,
    IntegerAttr,
)
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from ..target.arithmetic import Function, fit
from ..target.ops import OPS, evaluator
from ..target.special import SPECIAL_FUNCTIONS
from ..target.types import Payload, Signature, ValueType
from .float_literals import dense_attribute, dense_values, float_attribute
from .location import error_at
from .neura import (
    ArrayOp,
    Literal,
    Source,
    int_attribute,
    payload_type,
    source_type,
    source_value_type,
    value_type as value_type,
)


class Meaning(NamedTuple):
    """A row of the op table, with the kind of comparison or cast."""

    name: str
    kind: str = ""


_ROWS: list[tuple[Meaning, *tuple[str, ...]]] = [
    (Meaning("add"), "arith.addi", "llvm.add"),
    (Meaning("sub"), "arith.subi", "llvm.sub"),
    (Meaning("mul"), "arith.muli", "llvm.mul"),
    (Meaning("div"), "arith.divsi", "llvm.sdiv"),
    (Meaning("rem"), "arith.remsi", "llvm.srem"),
    (Meaning("udiv"), "arith.divui", "llvm.udiv"),
    (Meaning("urem"), "arith.remui", "llvm.urem"),
    (Meaning("fadd"), "arith.addf", "llvm.fadd"),
    (Meaning("fsub"), "arith.subf", "llvm.fsub"),
    (Meaning("fmul"), "arith.mulf", "llvm.fmul"),
    (Meaning("fdiv"), "arith.divf", "llvm.fdiv"),
    (Meaning("fneg"), "arith.negf", "llvm.fneg"),
    (Meaning("fabs"), "math.absf", "llvm.intr.fabs"),
    (Meaning("fmod"), "arith.remf", "llvm.frem"),
    (Meaning("fmul_fadd"), "llvm.intr.fmuladd"),
    (Meaning("and"), "arith.andi", "llvm.and"),
    (Meaning("or"), "arith.ori", "llvm.or"),
    (Meaning("xor"), "arith.xori", "llvm.xor"),
    (Meaning("shl"), "arith.shli", "llvm.shl"),
    (Meaning("lshr"), "arith.shrui", "llvm.lshr"),
    (Meaning("ashr"), "arith.shrsi", "llvm.ashr"),
    (Meaning("icmp"), "arith.cmpi", "llvm.icmp"),
    (Meaning("fcmp"), "arith.cmpf", "llvm.fcmp"),
    (Meaning("fmin", "minnum"), "arith.minnumf", "llvm.intr.minnum"),
    (Meaning("fmax", "maxnum"), "arith.maxnumf", "llvm.intr.maxnum"),
    (Meaning("fmin", "minimum"), "arith.minimumf", "llvm.intr.minimum"),
    (Meaning("fmax", "maximum"), "arith.maximumf", "llvm.intr.maximum"),
    (Meaning("smin"), "arith.minsi", "llvm.intr.smin"),
    (Meaning("smax"), "arith.maxsi", "llvm.intr.smax"),
    (Meaning("umin"), "arith.minui", "llvm.intr.umin"),
    (Meaning("umax"), "arith.maxui", "llvm.intr.umax"),
    (Meaning("abs"), "math.absi", "llvm.intr.abs"),
    (Meaning("sel"), "arith.select", "llvm.select"),
    (Meaning("sext"), "arith.extsi", "llvm.sext"),
    (Meaning("zext"), "arith.extui", "llvm.zext"),
    (Meaning("cast", "trunc"), "arith.trunci", "llvm.trunc"),
    (Meaning("cast", "extui"), "arith.index_castui"),
    (Meaning("cast", "sitofp"), "arith.sitofp", "llvm.sitofp"),
    (Meaning("cast", "uitofp"), "arith.uitofp", "llvm.uitofp"),
    (Meaning("cast", "fptosi"), "arith.fptosi", "llvm.fptosi"),
    (Meaning("cast", "fptoui"), "arith.fptoui", "llvm.fptoui"),
    (Meaning("cast", "fpext"), "arith.extf", "llvm.fpext"),
    (Meaning("cast", "fptrunc"), "arith.truncf", "llvm.fptrunc"),
    (Meaning("cast", "bitcast"), "arith.bitcast", "llvm.bitcast"),
    (Meaning("cast", "ptrtoint"), "llvm.ptrtoint"),
    (Meaning("cast", "inttoptr"), "llvm.inttoptr"),
    (Meaning("vector.reduce.add"), "llvm.intr.vector.reduce.add"),
    (Meaning("vector.extract"), "llvm.extractelement"),
    (Meaning("vector.insert"), "llvm.insertelement"),
    (Meaning("pow"), "math.powf"),
    (Meaning("roundeven"), "llvm.intr.rint", "llvm.intr.nearbyint"),
    *((Meaning(name), f"math.{name}", f"llvm.intr.{name}") for name in SPECIAL_FUNCTIONS),
]

FOREIGN_OPS: dict[str, Meaning] = {name: row[0] for row in _ROWS for name in row[1:]}
"""The ops of other dialects whose operands are exactly the sources of a row of the op table."""

_LIBRARY: dict[str, Meaning] = {
    **{name: Meaning(name) for name in (*SPECIAL_FUNCTIONS, "fabs")},
    **dict.fromkeys(("abs", "labs", "llabs"), Meaning("abs")),
    **dict.fromkeys(("rint", "nearbyint", "lrint", "llrint"), Meaning("roundeven")),
    **dict.fromkeys(("lround", "llround"), Meaning("round")),
    **dict.fromkeys(("powi", "fpowi"), Meaning("pow")),
    "fmin": Meaning("fmin", "minnum"),
    "fmax": Meaning("fmax", "maxnum"),
    "scalbn": Meaning("ldexp"),
    "scalbln": Meaning("ldexp"),
    "ldexp": Meaning("ldexp"),
}

CONSTANT_OPS = ("arith.constant", "llvm.mlir.constant", "neura.constant")


def meaning_of(op: Operation) -> Meaning | None:
    """What an arithmetic op computes. None for all other ops."""
    if isinstance(op, ArrayOp):
        return Meaning(op.definition.name, op.kind) if op.definition.arithmetic else None
    if op.name in ("arith.index_cast", "builtin.unrealized_conversion_cast"):
        return _index_cast(op)
    meaning = FOREIGN_OPS.get(op.name)
    if meaning and meaning.name in ("icmp", "fcmp"):
        kinds, number = OPS[meaning.name].kinds, int_attribute(op, "predicate")
        if number is None or not 0 <= number < len(kinds):
            raise error_at(op, f"'{op.name}' has no predicate {number}")
        return Meaning(meaning.name, kinds[number])
    return meaning


def library_meaning(name: str, call: Operation) -> Meaning | None:
    """What a call of the C library's function `name` computes, if its types fit the function.

    The result may still need converting to an integer, as `lround`'s does, and the second
    argument of `ldexp` and `powi` is an integer.
    """
    meaning = _LIBRARY.get(name) or _LIBRARY.get(name.removesuffix("f"))
    if meaning is None or len(call.results) != 1:
        return None
    types = [value_type(type) for type in (*call.operand_types, *call.result_types)]
    kinds = [type and type.kind for type in types]
    if name.startswith(("ldexp", "scalbn", "scalbln", "powi", "fpowi")):
        return meaning if kinds == ["float", "int", "float"] and types[0] == types[2] else None
    if name.startswith(("lr", "llr")):
        return meaning if kinds == ["float", "int"] else None
    definition = OPS[meaning.name]
    fits = len(call.operands) == definition.sources and len(set(types)) == 1
    return meaning if fits and kinds[0] == definition.domain else None


def _index_cast(op: Operation) -> Meaning | None:
    if len(op.operands) != 1 or len(op.results) != 1:
        return None
    source, result = payload_type(op.operands[0].type), payload_type(op.results[0].type)
    if not all((held := value_type(type)) and held.kind == "int" for type in (source, result)):
        return None
    return Meaning("cast", "int_to_index" if isinstance(result, IndexType) else "index_to_int")


def sources_of(op: Operation) -> Sequence[Source]:
    """An op's operands, with any folded constants in their places."""
    return op.sources if isinstance(op, ArrayOp) else op.operands


def required_type(source: Source, user: Operation) -> ValueType:
    """How the array holds a source or result of `user`. Refuses a type that it cannot hold."""
    if (type := source_value_type(source, user)) is None:
        raise error_at(user, f"the array has no values of type {source_type(source, user)}")
    return type


def signature_of(op: Operation, kind: str = "") -> Signature:
    sources = tuple(required_type(source, op) for source in sources_of(op))
    return Signature(sources, required_type(op.results[0], op), kind)


def evaluator_of(op: Operation) -> Function | None:
    """The function from an arithmetic op's source payloads to its result."""
    meaning = meaning_of(op)
    return meaning and evaluator(meaning.name, signature_of(op, meaning.kind))


def constant_of(source: Source) -> Payload | None:
    """The payload of a literal, folded or given by a constant op of any dialect."""
    literal: Source | None = source
    if isinstance(source, OpResult):
        if source.op.name not in CONSTANT_OPS:
            return None
        literal = source.op.get_attr_or_prop("value")
    if not isinstance(literal, Literal):
        return None
    # llvm.mlir.constant may give an index literal an integer type of any width.
    type = value_type(source.type if isinstance(source, SSAValue) else literal.type)
    if type is None:
        return None
    if isinstance(literal, DenseIntOrFPElementsAttr):
        return fit(dense_values(literal), type)
    return fit(literal.value.data, type)


def literal_attribute(payload: Payload, type: Attribute) -> Attribute:
    """The literal of a scalar or vector `type` that holds `payload`."""
    type = payload_type(type)
    if isinstance(payload, tuple):
        return dense_attribute(type, payload)
    if isinstance(type, AnyFloat):
        return float_attribute(float(payload), type)
    return _integer_attribute(payload, type)


_integer_attribute: Callable[[Payload, Attribute], Attribute] = lru_cache(4096, True)(IntegerAttr)
"""xDSL takes longer to make and verify a literal than to make an op."""


def zero_attribute(type: Attribute) -> Attribute:
    """The zero of a type; for a pointer or a memref, the null address."""
    held = value_type(type)
    if held is None or held.kind == "ptr":
        return IntegerAttr(0, 64)
    return literal_attribute(fit((0,) * held.lanes if held.lanes else 0, held), type)


def operation_of(op: object) -> str:
    """An op's name in the op table, or for a cast its kind. Empty for a block, or any other op."""
    if isinstance(op, ArrayOp):
        return op.kind if op.definition.name == "cast" else op.definition.name
    if not isinstance(op, Operation) or (meaning := meaning_of(op)) is None:
        return ""
    return meaning.kind if meaning.name == "cast" else meaning.name


def shows_address(op: Operation) -> bool:
    """Whether the op gives a pointer's bits as an integer."""
    return op.name == "memref.extract_aligned_pointer_as_index" or operation_of(op) == "ptrtoint"
