"""Which functional units serve which ops."""

from __future__ import annotations

from collections.abc import Iterable

from .ops import OPS, known_units

VECTOR_UNIT = "vfmul"
FUSED_UNITS = frozenset({"fadd_fadd", "fmul_fadd"})
MEMORY_UNITS = frozenset({"mem", "mem_indexed"})
ONE_WAY_MEMORY = {"read": "load", "write": "store"}
"""Units for a tile that only reads or only writes memory, plain or indexed."""


def all_units() -> frozenset[str]:
    """What `fu_types: all` stands for: all but special functions and classes of fused ops."""
    return frozenset(unit for unit in known_units() if not is_named_unit(unit))


def is_named_unit(unit: str) -> bool:
    """Whether this is `complex`, `complex-<class>` or `call-<name>`."""
    family, _, name = unit.partition("-")
    return unit == "complex" or (family in ("call", "complex") and bool(name))


def provides(held: frozenset[str], op_name: str, needed: Iterable[str]) -> bool:
    """Whether a tile with the units `held` has all that an op needs."""

    def has(unit: str) -> bool:
        if unit in held:
            return True
        if unit in MEMORY_UNITS and op_name in OPS:
            return ONE_WAY_MEMORY.get(OPS[op_name].memory or "") in held
        return unit.startswith("complex-") and "complex" in held

    return all(map(has, needed))
