"""--reassociate"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from neura.dialects.llvm import flags_of
from neura.transforms.editing import insert_before, terminator
from neura.transforms.stock.unused import remove_unused

_Binary = type[arith.SignlessIntegerBinaryOperation | arith.FloatingPointLikeBinaryOperation]

_INVERSES: dict[_Binary, _Binary] = {arith.AddiOp: arith.SubiOp, arith.AddfOp: arith.SubfOp}
_FAMILIES: dict[type[Operation], _Binary] = {
    **{inverse: kind for kind, inverse in _INVERSES.items()},
    **{kind: kind for kind in (*_INVERSES, arith.MuliOp, arith.MulfOp)},
    **{kind: kind for kind in (arith.AndIOp, arith.OrIOp, arith.XOrIOp)},
    **{kind: kind for kind in (arith.MinSIOp, arith.MaxSIOp, arith.MinUIOp, arith.MaxUIOp)},
}


def _family(op: Operation, fast_math: bool) -> _Binary | None:
    is_float = isinstance(op, arith.FloatingPointLikeBinaryOperation)
    may_round_otherwise = fast_math or (
        is_float and not {"reassoc", "fast"}.isdisjoint(flags_of(op))
    )
    return _FAMILIES.get(type(op)) if not is_float or may_round_otherwise else None


def _chain(carried: SSAValue, yielded: SSAValue, fast_math: bool) -> list[Operation]:
    """The ops of one family that lead from a carried value to what is yielded for it."""
    previous: dict[SSAValue, SSAValue] = {}
    family = _family(yielded.owner, fast_math) if isinstance(yielded.owner, Operation) else None
    pending = [yielded] if family else []
    while pending and carried not in previous:
        op = (value := pending.pop()).owner
        if (
            isinstance(op, Operation)
            and op.parent is carried.owner
            and _family(op, fast_math) is family
        ):
            for operand in op.operands[: 2 if type(op) is family else 1]:
                if operand not in previous:
                    previous[operand] = value
                    pending.append(operand)
    chain, value = [], carried
    while value in previous:
        value = previous[value]
        assert isinstance(value.owner, Operation)
        chain.append(value.owner)
    return chain


def _join_last(carried: SSAValue, chain: list[Operation]) -> None:
    family = _FAMILIES[type(chain[0])]
    first_kind, partial, replaced = type(chain[0]), None, carried
    for op in chain:
        term = op.operands[1] if op.operands[0] is replaced else op.operands[0]
        if partial is None:
            partial, replaced = term, op.results[0]
            continue
        kind = family if type(op) is first_kind else _INVERSES[family]
        partial = insert_before(op, kind(partial, term))
        replaced = insert_before(op, first_kind(carried, partial))  # type: ignore[call-arg,misc]
        op.results[0].replace_all_uses_with(replaced)


def reassociate(root: Operation, fast_math: bool = False) -> None:
    for loop in [op for op in root.walk() if op.name in ("affine.for", "scf.for")]:
        body = loop.regions[0].block
        for k, carried in enumerate(body.args[1:]):
            if len(chain := _chain(carried, terminator(body).operands[k], fast_math)) > 1:
                _join_last(carried, chain)
    remove_unused(root)


@dataclass(frozen=True)
class Reassociate(ModulePass):
    """Lets a reduction's carried value join last, so that its recurrence is one op long.

    Floats keep their order unless their ops allow reassociation or `fast-math` is set.

        yield ((%sum + %a) + %b) + %c    ->    yield %sum + ((%a + %b) + %c)
    """

    name = "reassociate"

    fast_math: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        reassociate(op, self.fast_math)
