"""Index-set splitting: one loop becomes several, each over a part of its indices."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.dialects import affine, scf
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.dependence_problem import satisfiable
from ...analysis.domain import Domains
from ...analysis.linear import Linear, Wrapped
from ...analysis.loops import RUNS
from ..editing import erase, inline_before, move_into
from ..hyperblocks.marks import run_on_host
from ..stock.affine_maps import IndexForms, may_wrap, set_bounds
from .nests import step_of


def plain_bounds(loop: affine.ForOp) -> tuple[Linear, Linear] | None:
    """The bounds of a loop that counts by one, if each is one form.

    The lower one is far from wrapping. So is the upper one if the loop runs, as it then ends.
    """
    forms = IndexForms()
    lowers, uppers = forms.bounds(loop)
    if step_of(loop) != 1 or len(lowers) != 1 or len(uppers) != 1:
        return None
    if may_wrap(lowers[0]) or may_wrap(unwrapped(uppers[0])):
        return None
    return (lowers[0], uppers[0]) if forms.cannot_wrap(lowers[0], 60) else None


def unwrapped(bound: Linear) -> Linear:
    """What a bound equals modulo 2**64. `n - 1` is an atom of its own if `n` may be any index."""
    atom = next(iter(bound.terms), None)
    return atom.form if isinstance(atom, Wrapped) and bound == Linear.of(atom) else bound


def is_implied(fact: Linear, place: Operation) -> bool:
    """Whether the loops and branches around an op make a form of index values 0 or more."""
    assert place.parent is not None
    domains = Domains()
    if (form := sharpened(fact, domains)) is None:
        return False
    facts = [*domains.facts(place.parent), form * -1 - 1]
    return not satisfiable(facts + domains.about(facts))


def sharpened(form: Linear, domains: Domains) -> Linear | None:
    """A sum of index values in the analysis's own atoms, which look through casts and tasks."""
    found = Linear(form.constant)
    for atom, factor in form.terms.items():
        if not isinstance(atom, SSAValue):
            return None
        found += domains.evolution.exact(domains.evolution.form(atom)) * factor
    return found


def split_at(loop: affine.ForOp, middle: Linear) -> affine.ForOp:
    """Ends a loop at an index that lies between its bounds. Returns a new loop for the rest."""
    lowers, uppers = IndexForms().bounds(loop)
    loop.attributes.pop(RUNS, None)
    rest = loop.clone()
    Rewriter.insert_op(rest, InsertPoint.after(loop))
    for k, (result, final) in enumerate(zip(loop.results, rest.results, strict=True)):
        result.replace_all_uses_with(final)
        rest.operands[len(rest.operands) - len(loop.results) + k] = result
    set_bounds(loop, lowers, [middle])
    set_bounds(rest, [middle], uppers)
    return rest


def leave_to_host(op: Operation | None, reason: str) -> None:
    """Marks the loops that are or hold an op, whose parts each need a configuration."""
    while op is not None and op.dialect_name() in ("affine", "scf"):
        if isinstance(op, affine.ForOp):
            run_on_host(op, reason)
        op = op.parent_op()


def enclose(op: Operation) -> scf.ExecuteRegionOp:
    """Puts an op in a region of its own, which confines what a transform makes of it."""
    move_into(op, holder := scf.ExecuteRegionOp(op.result_types, Region(Block())))
    return holder


def rewrite_copy(nest: Operation, rewrite: Callable[[Operation], bool]) -> bool:
    """For a transform that learns only halfway whether it is legal. The nest stays if it is not."""
    Rewriter.insert_op(copy := nest.clone(), InsertPoint.before(nest))
    holder = enclose(copy)
    if not rewrite(copy):
        erase(holder)
        return False
    Rewriter.replace_op(nest, [], holder.results)
    inline_before(holder.region.block, holder)
    return True
