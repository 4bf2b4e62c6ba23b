"""Which arithmetic ops have circuits, and how their values lie in a word.

An integer is sign-extended to the word, except that an i1 is 0 or 1. A float lies like the integer
with its bits. The circuits themselves are in `rtl/units/`; this module imports no hardware tool.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from ..support.errors import NeuraError
from .arithmetic import from_bits, to_bits, wrap
from .array import Array
from .ops import OPS
from .types import F32, I1, Payload, Signature, ValueType
from .units import provides

Operation: TypeAlias = tuple[str, str]
"""An op's name and its kind, which may be empty."""

WIDENING = ("sext", "zext", "extsi", "extui", "int_to_index", "inttoptr")
NARROWING = ("trunc", "index_to_int", "ptrtoint", "bitcast")

_BUILT_IN = {
    "adder": ("add", "sub"),
    "multiplier": ("mul", "mul_add"),
    "divider": ("div", "rem", "udiv", "urem"),
    "logic": ("and", "or", "xor", "not"),
    "shifter": ("shl", "lshr", "ashr"),
    "comparator": ("icmp", "fcmp", "fmin", "fmax", "smin", "smax", "umin", "umax"),
    "absolute": ("abs",),
    "selector": ("sel",),
    "resizer": (*WIDENING, *NARROWING),
    "to_float": ("sitofp", "uitofp"),
    "to_integer": ("fptosi", "fptoui"),
    "float_adder": ("fadd", "fsub"),
    "float_sign": ("fneg", "fabs"),
    "float_multiplier": ("fmul",),
    "float_divider": ("fdiv",),
    "float_add_add": ("fadd_fadd",),
    "float_multiply_add": ("fmul_fadd",),
}
"""Each built-in circuit, with the ops that share it. A cast goes by its kind."""


class Datapath(NamedTuple):
    """One piece of a tile's arithmetic hardware: the ops that share a circuit and its timing."""

    circuit: str
    """A built-in one, or the name of the plugin's op that brings its own."""
    operations: tuple[Operation, ...]
    latency: int = 1
    pipelined: bool = False

    @property
    def unit(self) -> str:
        """The unit of the architecture file that it belongs to."""
        return OPS[self.operations[0][0]].units[0]


def circuit_of(name: str, kind: str = "") -> str | None:
    """The circuit that computes an op, if it has one."""
    if OPS[name].circuit:
        return name
    key = kind if name == "cast" else name
    return next((circuit for circuit, keys in _BUILT_IN.items() if key in keys), None)


def operations_of(units: frozenset[str]) -> tuple[Operation, ...]:
    """The arithmetic that a tile with these units has circuits for, in the op table's order."""
    return tuple(
        (name, kind)
        for name, definition in OPS.items()
        if definition.units and provides(units, name, definition.units)
        for kind in definition.kinds or ("",)
        if circuit_of(name, kind)
    )


def timing_of(array: Array, name: str) -> tuple[int, bool]:
    """The cycles that an op's circuit takes, and whether another op may enter it meanwhile."""
    if array.multi_cycle_strategy == "distributed":  # `part` ops take the other cycles
        return 1, False
    keys = OPS[name].timing_names()
    latency = next(filter(None, map(array.latency_of, keys)), 1)
    return latency, latency > 1 and not array.pipelined.isdisjoint(keys)


def datapaths_of(
    array: Array, operations: Iterable[Operation], combinational: bool = False
) -> tuple[Datapath, ...]:
    """The hardware for some operations. If `combinational`, it ignores the array's latencies."""
    groups: dict[tuple[str, int, bool, tuple[str, ...]], list[Operation]] = {}
    for name, kind in operations:
        circuit = circuit_of(name, kind)
        if circuit is None:
            raise NeuraError(f"the op {OPS[name].opcode(kind)} has no circuit")
        latency, pipelined = (1, False) if combinational else timing_of(array, name)
        # Ops that hold different units may overlap, which only a pipeline allows.
        holds_unit = latency > 1 and not pipelined and array.multi_cycle_strategy == "inclusive"
        held = OPS[name].units if holds_unit else ()
        groups.setdefault((circuit, latency, pipelined, held), []).append((name, kind))
    return tuple(
        Datapath(circuit, tuple(members), latency, pipelined)
        for (circuit, latency, pipelined, _), members in groups.items()
    )


def msb_of(name: str, signature: Signature, word_bits: int) -> int:
    """The one selector by which a circuit knows an op's types: the top bit of the type that counts.

    Refuses an op that has no circuit for these types.
    """
    opcode, kind = OPS[name].opcode(signature.kind), signature.kind
    types = (*signature.sources, signature.result)
    source, *_, result = widths = [word_bits if t.kind == "ptr" else t.bits for t in types]
    circuit = circuit_of(name, kind)
    computes = circuit != "selector" and kind != "bitcast"  # any float's bits can be passed on
    for type, bits in zip(types, widths, strict=True):
        if type.lanes or bits > word_bits or (computes and type.kind == "float" and type != F32):
            note = f"the units take f32, and integers of up to {word_bits} bits"
            raise NeuraError(f"the op {opcode} on {type} has no circuit", notes=[note])
    if circuit is None:
        raise NeuraError(f"the op {opcode} has no circuit")
    widens = (kind or name) in WIDENING
    if OPS[name].circuit:
        is_regular = len(set(signature.sources)) == 1 and signature.result in (types[0], I1)
    else:
        is_regular = circuit != "resizer" or (source <= result if widens else source > 1)
    if not is_regular and set(widths) != {source}:
        shown = ", ".join(map(str, signature.sources))
        raise NeuraError(f"the op {opcode} from {shown} to {signature.result} has no circuit")
    if circuit == "selector" or (widens and source == result):
        return word_bits - 1  # the word passes as it is
    takes_result = circuit == "to_integer" or (circuit == "resizer" and not widens)
    return (result if takes_result else source) - 1


def to_word(payload: Payload, type: ValueType, word_bits: int) -> int:
    """The unsigned word that holds a value."""
    return wrap(to_bits(payload, type), type.bits) & (1 << word_bits) - 1


def from_word(word: int, type: ValueType) -> Payload:
    """The inverse of `to_word`."""
    return from_bits(word, type)
