"""The ways to combine two values that `memref.atomic_rmw` and `affine.parallel` can name."""

from __future__ import annotations

from math import inf, nan
from typing import NamedTuple

from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerAttr, IntegerType, i64
from xdsl.ir import Attribute
from xdsl.parser import Parser
from xdsl.utils.exceptions import VerifyException

from ...target.arithmetic import fit
from ...target.types import Payload, ValueType


class Reduction(NamedTuple):
    """MLIR's AtomicRMWKind."""

    name: str
    identity: float | None
    """The value that changes no other. For integers, an infinity is the extreme of the type."""

    @property
    def arith(self) -> str | None:
        """The op that combines. `assign` has none: it takes the new value."""
        is_short = self.name.startswith(("max", "min")) and not self.name.endswith("f")
        return None if self.identity is None else f"arith.{self.name}{'i' * is_short}"

    def start(self, type: ValueType) -> Payload:
        """The identity as a value of a type."""
        assert self.identity is not None
        if type.kind == "float" or abs(self.identity) != inf:
            return fit(self.identity, type)
        return fit((1 << type.bits - 1) - (self.identity > 0), type)


_KINDS = [  # in the order of their numbers up to MLIR 21
    *(Reduction("addf", 0.0), Reduction("addi", 0), Reduction("assign", None)),
    *(Reduction("maximumf", -inf), Reduction("maxs", -inf), Reduction("maxu", 0)),
    *(Reduction("minimumf", inf), Reduction("mins", inf), Reduction("minu", -1)),
    *(Reduction("mulf", 1.0), Reduction("muli", 1), Reduction("ori", 0), Reduction("andi", -1)),
    *(Reduction("maxnumf", nan), Reduction("minnumf", nan), Reduction("xori", 0)),
]


def parse_reduction(parser: Parser) -> Attribute:
    start, name = parser.pos, parser.parse_identifier_or_str_literal()
    names = [kind.name for kind in _KINDS]
    if name not in names:
        parser.raise_error(f"expected one of {', '.join(sorted(names))}, not '{name}'", start)
    return IntegerAttr(names.index(name), i64)


def reduction_of(number: Attribute, type: Attribute) -> Reduction:
    """The kind with this number, which must suit values of `type`."""
    if not isinstance(number, IntegerAttr) or not 0 <= number.value.data < len(_KINDS):
        raise VerifyException(f"there is no kind of reduction {number}")
    kind: Reduction = _KINDS[number.value.data]
    wanted = AnyFloat if kind.name.endswith("f") else IntegerType | IndexType
    if kind.arith and not isinstance(type, wanted):
        raise VerifyException(f"'{kind.name}' cannot combine values of type {type}")
    return kind
