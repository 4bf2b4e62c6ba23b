"""Runs blocks on symbols, to show that two pieces of code do the same."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...analysis.linear import Linear
from ...dialects import llvm
from ...dialects.effects import is_pure
from ...dialects.semantics import constant_of, meaning_of
from ...target.arithmetic import identity_of
from ...target.ops import OPS

_MOST_DEPTH = 12


class SymbolicRun:
    """Equal terms are equal values. Sums are kept as linear forms, so their order is no matter."""

    def __init__(self, names: dict[Hashable, int]) -> None:
        """Only runs that share `names` can be compared."""
        self._names = names
        self._terms: dict[SSAValue, Linear] = {}
        self.effects: list[Linear] = []

    def fork(self) -> SymbolicRun:
        other = SymbolicRun(self._names)
        other._terms, other.effects = dict(self._terms), list(self.effects)
        return other

    def symbol(self, key: Hashable) -> Linear:
        return Linear.of(self._names.setdefault(key, len(self._names)))

    def terms(self, values: Sequence[SSAValue]) -> list[Linear]:
        return [self._term(value, _MOST_DEPTH) for value in values]

    def enter(self, block: Block, arguments: Sequence[Linear]) -> None:
        """Runs a block up to its terminator."""
        self._terms |= zip(block.args, arguments, strict=True)
        for op in list(block.ops)[:-1]:
            term = self._apply(op, self.terms(op.operands))
            self._terms |= dict.fromkeys(op.results, term)

    def _term(self, value: SSAValue, depth: int) -> Linear:
        if value not in self._terms:
            self._terms[value] = self.symbol(value)
            if depth and isinstance(value, OpResult) and is_pure(op := value.op):
                self._terms[value] = self._apply(
                    op, [self._term(v, depth - 1) for v in op.operands]
                )
        return self._terms[value]

    def _apply(self, op: Operation, terms: list[Linear]) -> Linear:
        if isinstance(op, llvm.LoadOp):
            return self.symbol((terms[0], op.result.type, len(self.effects)))
        if isinstance(op, llvm.StoreOp):
            self.effects.append(self.symbol((*terms, op.value.type)))
            return Linear()
        if not is_pure(op) or len(op.results) > 1:
            self.effects.append(self.symbol(op))  # which nothing else equals
            return self.effects[-1]
        type, meaning = op.results[0].type, meaning_of(op)
        if (known := constant_of(op.results[0])) is not None:
            return (
                Linear(known) if isinstance(known, int) else self.symbol((identity_of(known), type))
            )
        if (total := self._sum(op, terms)) is not None:
            return total
        if meaning is None:
            return self.symbol((op.name, type, frozenset(op.properties.items()), *terms))
        commutes = OPS[meaning.name].commutative and len(terms) == 2
        return self.symbol(
            (meaning, type, op.operand_types, frozenset(terms) if commutes else tuple(terms))
        )

    def _sum(self, op: Operation, terms: list[Linear]) -> Linear | None:
        if isinstance(op, llvm.GEPOp):
            total = terms[0] + op.offset
            for index, term, stride in zip(op.indices, terms[1:], op.strides, strict=True):
                is_wide = llvm.bits_of(index.type) == 64
                total += (term if is_wide else self.symbol(("widened", term, index.type))) * stride
            return total
        name = meaning.name if (meaning := meaning_of(op)) else ""
        if name == "add" or "disjoint" in llvm.flags_of(op):
            return terms[0] + terms[1]
        if name == "sub":
            return terms[0] - terms[1]
        if name in ("mul", "shl") and not terms[1].terms and (n := terms[1].constant) >= 0:
            return terms[0] * (n if name == "mul" else 1 << min(n, 256))
        return None
