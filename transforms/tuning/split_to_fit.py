"""--split-to-fit"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import affine, arith
from xdsl.dialects.builtin import MemRefType, ModuleOp, StringAttr
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...analysis.loops import contains_loop, outermost_loops
from ...dialects.context import array_of
from ...dialects.functions import functions_to_compile
from ...dialects.neura import HeapOp, KernelOp, holds_array_code
from ...dialects.taskflow import tasks_in
from ...dialects.taskflow.allocation import array_for
from ...mapping.graph import DoesNotFit
from ...target.array import Array
from ..editing import erase, inline_before
from ..hyperblocks.marks import ON_HOST, RECIPE, TOO_BIG, run_on_host
from ..kernels.host_code import runs_between
from ..kernels.outline import outline
from ..loops.distribute import distribute
from ..pipelines.options import Searched, TrialOptions
from ..tasks.edges import inline_tasks
from .slice import slice_of
from .trial import Trial
from .tune_loops import TuneLoops, Tuner, is_tuned
from .variant import adopt, copy_in_task, slice_of_nest


def _uses_heap(op: Operation) -> bool:
    return any(isinstance(inner, HeapOp) for inner in op.walk())


def _stays_on_host(op: Operation) -> bool:
    makes_memory = op.name == "llvm.alloca" or any(
        isinstance(t, MemRefType) for t in op.result_types
    )
    return makes_memory or _uses_heap(op) or isinstance(op, arith.ConstantOp)


class Splitter:
    """Splits for one array."""

    def __init__(self, tuner: Tuner) -> None:
        self.tuner, self.later = tuner, tuner.later

    def split_loops(self, owner: Operation) -> None:
        """Splits the loops under `owner` that are too big for one configuration."""
        for nest in outermost_loops(owner):
            is_free = ON_HOST not in nest.attributes
            if is_free and (is_tuned(nest) or self._fits(nest)):
                continue
            if contains_loop(nest) or _uses_heap(nest):
                run_on_host(nest, TOO_BIG)
                self.split_loops(nest)
            elif not (is_free and self._distribute(nest)) and not holds_array_code(nest):
                run_on_host(nest, TOO_BIG)
                self.launch_in_pieces(nest)
                for kernel in (op for op in nest.walk() if isinstance(op, KernelOp)):
                    kernel.attributes[RECIPE] = StringAttr("launched in each iteration")

    def _fits(self, nest: Operation) -> bool:
        trial = Trial(slice_of_nest(nest), self.later)
        try:
            trial.map()
        except DoesNotFit:
            return False
        return True

    def _distribute(self, nest: Operation) -> bool:
        skip = self.later.options.skip
        (loop,) = outermost_loops(copy := copy_in_task(nest))
        may_cut = Searched.DISTRIBUTE not in skip
        if not (may_cut and isinstance(loop, affine.ForOp) and distribute(loop)):
            erase(copy)
            return False
        if TuneLoops.name not in skip:
            self.tuner.tune(outermost_loops(copy))
        self.split_loops(copy)
        adopt(copy, nest)
        return True

    def launch_in_pieces(self, owner: Operation) -> None:
        """Leaves the host only the control flow and the buffers of `owner`'s regions."""
        for run in runs_between(owner, _stays_on_host):
            self._launch(run)

    def _launch(self, ops: Sequence[Operation]) -> None:
        """Makes one kernel of the ops if that fits, and else tries each half."""
        kernel = outline(ops)
        try:
            Trial(slice_of(kernel), self.later).map()
        except DoesNotFit:
            if len(ops) == 1 and not ops[0].regions:
                raise
            inline_before(kernel.body.block, kernel, kernel.operands)
        else:
            return
        if len(ops) == 1:
            self.launch_in_pieces(ops[0])
        else:
            self._launch(ops[: len(ops) // 2])
            self._launch(ops[len(ops) // 2 :])


@dataclass(frozen=True)
class SplitToFit(TrialOptions, ModulePass):
    """Splits what is too big for one configuration of the array, until each part maps.

    The host takes over the outer loops of a nest. An innermost loop is distributed, and its parts
    are tuned. Where no cut is legal the host runs that loop too, and its body becomes kernels that
    are launched in turn, as does a function with no loops. Loops that --tune-loops has settled are
    known to fit.

        for %i { A; B }  ->  for %i { A }; for %i { B }
                         or  for %i { kernel { A }; kernel { B } } {neura.host}
    """

    name = "split-to-fit"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        splitters: dict[Array, Splitter] = {}

        def splitter(place: Operation) -> Splitter:
            if (array := array_for(place, array_of(ctx))) not in splitters:
                splitters[array] = Splitter(Tuner(ctx, array, self.trial_options))
            return splitters[array]

        for function in functions_to_compile(op):
            if holds_array_code(function):
                continue
            if not contains_loop(function):
                inline_tasks(function)
                splitter(function).launch_in_pieces(function)
            for task in tasks_in(function):
                splitter(task).split_loops(task)
