"""Compiles a loop nest: whole, as the search finds best, or in parts."""

from __future__ import annotations

from xdsl.dialects import affine
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation

from neura.analysis.loops import contains_loop, is_loop, loop_depth, outermost_loops
from neura.driver.kernel_mapper import KernelMapper
from neura.driver.options import CompileOptions
from neura.driver.pieces import launch_in_pieces
from neura.driver.variants.recipe import Recipe, is_branching, tidy
from neura.driver.variants.search import NestSearch
from neura.driver.variants.trial import Trial
from neura.mapping.graph import DoesNotFit
from neura.transforms.kernels.loop_tree import ON_HOST
from neura.transforms.loops.distribute import distribute, separate_inner_loops
from neura.transforms.loops.hoist import hoist_invariants
from neura.transforms.stock.unused import remove_unused

_DEEPEST_SEPARATED = 3
"""Trying both ways to take a nest apart doubles the work with each level of loops."""


def _on_host(nest: Operation, mapper: KernelMapper, options: CompileOptions) -> Trial:
    """The host runs the outer loop, and each nest in it is compiled on its own."""
    trial = Trial(nest, Recipe(host=1), mapper)
    (outer,) = outermost_loops(trial.task)
    outer.attributes[ON_HOST] = UnitAttr()
    for inner in outermost_loops(outer):
        compile_nest(inner, mapper, options)
    hoist_invariants(trial.task)
    remove_unused(trial.task)
    return trial


def _split(nest: Operation, mapper: KernelMapper, options: CompileOptions) -> Trial:
    """Makes several kernels of a nest that is too big for one."""
    if contains_loop(nest):
        return _on_host(nest, mapper, options)
    trial = Trial(nest, Recipe(), mapper)
    (loop,) = outermost_loops(trial.task)
    if isinstance(loop, affine.ForOp) and distribute(loop):
        for part in outermost_loops(trial.task):
            compile_nest(part, mapper, options)
    else:
        launch_in_pieces(loop, mapper)
    return trial


def _separated(nest: Operation, mapper: KernelMapper, options: CompileOptions) -> Trial | None:
    """Each inner loop gets its own copy of the outer one, where the dependences allow."""
    trial = Trial(nest, Recipe(), mapper)
    for _ in range(sum(map(is_loop, nest.walk()))):
        parts = (part for part in outermost_loops(trial.task) if isinstance(part, affine.ForOp))
        if not any(map(separate_inner_loops, parts)):
            break
    if len(outermost_loops(trial.task)) < 2:
        trial.discard()
        return None
    tidy(trial.task)
    for part in outermost_loops(trial.task):
        compile_nest(part, mapper, options, may_separate=False)
    return trial


def _best_rival(
    nest: Operation, mapper: KernelMapper, options: CompileOptions, may_separate: bool
) -> Trial | None:
    """For a nest that is not one chain of loops, the best way to compile it in parts."""
    if not is_branching(nest):
        return None
    is_shallow = may_separate and loop_depth(nest) <= _DEEPEST_SEPARATED
    ways = (_on_host, _separated) if is_shallow else (_on_host,)
    rivals = filter(None, (way(nest, mapper, options) for way in ways))
    best, *others = sorted(rivals, key=lambda trial: trial.cycles)
    for other in others:
        other.discard()
    return best


def compile_nest(
    nest: Operation, mapper: KernelMapper, options: CompileOptions, may_separate: bool = True
) -> None:
    """Replaces a loop nest with mapped kernels and the host code around them."""
    search = NestSearch(nest, mapper, options)
    search.explore()
    rival = _best_rival(nest, mapper, options, may_separate)
    best = search.best(rival)
    if best is None and not contains_loop(nest) and (plain := search.trials.get(Recipe())):
        plain.refuse_long_recurrence()
    if best is None and options.unroll and search.fits_as_written():
        raise search.errors[-1]  # splitting the loop would undo the factor that was asked for
    for trial in (rival, *search.trials.values()):
        if trial is not None and trial is not best:
            trial.discard()
    if best is None and not any(isinstance(error, DoesNotFit) for error in search.errors):
        raise search.errors[0]
    (best or _split(nest, mapper, options)).adopt()
