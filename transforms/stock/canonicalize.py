"""--canonicalize"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cache

from xdsl.context import Context
from xdsl.dialects import arith
from xdsl.dialects.builtin import ModuleOp, UnregisteredOp
from xdsl.ir import Operation, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import (
    Commutative,
    ConstantLike,
    HasCanonicalizationPatternsTrait,
    IsolatedFromAbove,
)

from ...dialects.context import BUILT_IN_DIALECTS, make_context
from ...dialects.dominance import reverse_postorder
from ...dialects.effects import is_pure
from ...dialects.semantics import constant_of
from ...dialects.xdsl_internals import ops_in, ops_under
from ..editing import erase_unreachable_blocks
from ..patterns import apply_patterns
from .cse import identity
from .folds import FOLDS, affine_patterns, merge_blocks
from .unused import remove_unused

_MOST_ROUNDS = 10  # as in MLIR


@cache
def _is_foreign(kind: type[Operation]) -> bool:
    """Whether all that we know of an op is what its traits say."""
    return kind.dialect_name() not in BUILT_IN_DIALECTS and not issubclass(kind, UnregisteredOp)


@cache
def _declared_patterns(kind: type[Operation]) -> list[RewritePattern]:
    """Those of its traits, but for what xDSL declares on the dialects that `FOLDS` covers.

    Some of the latter are wrong: they round f32 as f64, lose the sign of a zero, or miss a wrap.
    """
    traits = kind.get_traits_of_type(HasCanonicalizationPatternsTrait)  # type: ignore[type-abstract]
    declared = [pattern for trait in traits for pattern in trait.get_patterns(kind)]
    return [p for p in declared if _is_foreign(kind) or not type(p).__module__.startswith("xdsl.")]


class _ByTraits(RewritePattern):
    """Does what an op declares: its effects, its folder, its patterns, and that it commutes."""

    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        is_foreign = _is_foreign(type(op))
        commutes = is_foreign and op.has_trait(Commutative)
        if commutes and (ordered := sorted(op.operands, key=_is_constant)) != list(op.operands):
            op.operands = ordered  # constants go last, where patterns look for them
            rewriter.notify_op_modified(op)
            return
        GreedyRewritePatternApplier(
            _declared_patterns(type(op)),
            self.ctx,
            folding_enabled=is_foreign,
            dce_enabled=is_foreign,
        ).match_and_rewrite(op, rewriter)


def _is_constant(value: SSAValue) -> bool:
    op = value.owner
    return isinstance(op, Operation) and op.has_trait(ConstantLike, value_if_unregistered=False)


def _constants_in(region: Region) -> Iterator[Operation]:
    """Those that may move to the start of the region."""
    for op in (op for block in region.blocks for op in ops_in(block)):
        if op.regions:
            for inner in () if op.has_trait(IsolatedFromAbove) else op.regions:
                yield from _constants_in(inner)
        elif isinstance(op, arith.ConstantOp):
            if constant_of(op.result) is not None:
                yield op
        elif _is_foreign(type(op)) and op.has_trait(ConstantLike) and is_pure(op):
            yield op


def _gather_constants(region: Region) -> None:
    """Keeps one of each constant, at the start of a region that is isolated from above."""
    known: dict[Hashable, Operation] = {}
    for op in _constants_in(region):
        if (first := known.setdefault(identity(op), op)) is op:
            op.detach()
        else:
            Rewriter.replace_op(op, [], first.results)
    if known:
        Rewriter.insert_op(list(known.values()), InsertPoint.at_start(region.blocks[0]))


def definitions_first(owner: Operation) -> list[Operation]:
    """The ops under `owner`, each after those that it holds or uses. Drops unreachable blocks."""
    found: list[Operation] = []
    for region in owner.regions:
        erase_unreachable_blocks(region)
        for op in (op for block in reverse_postorder(region) for op in ops_in(block)):
            found += definitions_first(op) if op.regions else ()
            found.append(op)
    return found


def _sweep(root: Operation) -> bool:
    """Simplifies the ops of our own dialects. Says whether any op has more to do by its traits."""
    ops = definitions_first(root)
    apply_patterns(root, *FOLDS, *affine_patterns(), ops=ops)
    for owner in (*(op for op in ops if op.regions and op.parent), root):
        for region in owner.regions:
            merge_blocks(region)
    remove_unused(root)
    return any(_is_foreign(kind) or _declared_patterns(kind) for kind in set(map(type, ops)))


def canonicalize(root: Operation, ctx: Context | None = None) -> None:
    """Simplifies the ops under `root`."""
    for _ in range(_MOST_ROUNDS):
        if not _sweep(root):
            break
        if not apply_patterns(root, _ByTraits(ctx or make_context()), *FOLDS, to_fixpoint=True):
            break
    for op in (root, *ops_under(root)):
        if op.regions and op.has_trait(IsolatedFromAbove) and not isinstance(op, ModuleOp):
            for region in op.regions:
                _gather_constants(region)


@dataclass(frozen=True)
class Canonicalize(ModulePass):
    """Folds constants and identities, composes affine maps, and drops what is never run or used.

    It also joins blocks that `cf.br` links, and keeps one of each constant at the start of its
    function, kernel or task. Constants fold by the op table's arithmetic; a division by zero stays.
    The ops of a plugin, and of xDSL's other dialects, are simplified as their traits say: by their
    canonicalization patterns and folders, and by `Pure`, `ConstantLike` and `Commutative`.

    %k = affine.apply (d0 + 1)(%i); affine.load %m[%k * 2]    ->    affine.load %m[%i * 2 + 2]
    """

    name = "canonicalize"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        canonicalize(op, ctx)
