"""Compiles a function and one input for another target."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import MemRefType, ModuleOp

from ..dialects import neura
from ..dialects.context import array_of, with_array
from ..dialects.functions import Function, result_types, select_function
from ..dialects.location import error_at
from ..execution.comparison import difference
from ..execution.data import Input, Outcome
from ..execution.image import Image
from ..execution.memory import MemRef, object_of
from ..execution.scratchpad import LOW_BITS
from ..support.errors import NeuraError
from ..support.limits import DEFAULT_MAX_STEPS, MAX_IMAGE_BYTES
from ..target.array import Array
from ..target.export import profile_named
from ..target.export.profile import WORD_BYTES, Profile
from ..target.instructions.model import Immediate
from ..target.instructions.operands import operand_text
from ..target.types import PTR
from ..transforms.manager import PassManager
from ..transforms.pipelines.compile import passes_of
from ..transforms.pipelines.export import FLAGS_TO_LOOPS, flags_to_graph, flags_to_target
from ..transforms.pipelines.options import TrialOptions
from ..transforms.pipelines.stages import STAGES
from .exported import Exported, Run
from .program import Program, build_program

_FACTORS = (2, 3, 4, 6, 8)
_LEAST_GAIN = 1.05
_MOST_OPS_PER_TILE = 16
"""A larger graph is slow to map, and fills the array with no further unrolling."""


def export(
    source: ModuleOp,
    ctx: Context,
    function: str | None,
    target: str,
    input: Input,
    unroll: int | None = None,
    effort: str = "default",
    seed: int = 0,
    max_steps: int = DEFAULT_MAX_STEPS,
) -> Exported:
    """`source` stays as it is. It has no tensors."""
    options = TrialOptions(unroll, effort=effort, seed=seed)
    exporter = _Exporter(source, ctx, function, profile_named(target), input, options, max_steps)
    graph = exporter.legalized(unroll or 1)
    # After the refusals, which are quick, and before the mapping, which may not be.
    outcome = exporter.image.interpret()
    best = exporter.checked(exporter.mapped(graph), unroll or 1, outcome)
    return best if unroll else _fastest(exporter, best)


class _Exporter:
    """Holds the function as structured loops, from which it makes a graph for each factor."""

    def __init__(
        self,
        source: ModuleOp,
        ctx: Context,
        function: str | None,
        profile: Profile,
        input: Input,
        options: TrialOptions,
        max_steps: int,
    ) -> None:
        self.profile, self._options = profile, options
        self.array = array = profile.array_for(array_of(ctx))
        self._ctx, self._loops = with_array(ctx, array), source.clone()
        _check_function(select_function(self._loops, function), profile)
        self._given: dict[str, dict[str, Any]] = {"select-function": {"function": function}}
        """The options that depend on the call, by the name of their pass."""
        self._run(self._loops, STAGES["source"])
        self._given["bind-arguments"] = _bindings(Image(self._loops, array, input, max_steps))
        # Laid out anew, since these passes drop some globals and add tables.
        self.image = Image(self._run(self._loops, FLAGS_TO_LOOPS), array, input, max_steps)
        self._given["flatten-memory"] = _layout(self.image)

    def _run(self, module: ModuleOp, flags: Iterable[str]) -> ModuleOp:
        passes = [
            replace(p, **self._given.get(p.name, {})) for p in passes_of(flags, self._options)
        ]
        PassManager().run(self._ctx, module, passes)
        return module

    def legalized(self, unroll: int) -> ModuleOp:
        flags = [*flags_to_graph(self.profile, unroll), *flags_to_target(self.profile)]
        graph = self._run(self._loops.clone(), flags)
        _check_size(graph, self.array)
        return graph

    def mapped(self, graph: ModuleOp) -> Program:
        return build_program(self._run(graph, ["map-to-accelerator=explain"]), self.array)

    def checked(self, program: Program, unroll: int, outcome: Outcome) -> Exported:
        """Simulates the code in lock-step, where it must do what the function does."""
        before = self.image.words(_memory_words(program.host))
        ran = program.simulate([{"type": "i32", "data": before}])
        after = [word & LOW_BITS for word in ran.args[0]["data"]]
        run = Run(ran.results[0] & LOW_BITS, ran.cycles or 0, after)
        if wrong := difference(self.image.outcome_of(after, run.returned), outcome):
            hint = "it may depend on where its objects lie, or on memory that it has not written"
            message = f"on {self.profile.name} the function would give another result: {wrong}"
            raise error_at(self.image.function, message, hint)
        return Exported(self.profile, program, unroll, self.image, run, outcome)


def _fastest(exporter: _Exporter, best: Exported) -> Exported:
    """Tries rising unroll factors until two in a row gain nothing. The input gives true cycles."""
    misses = 0
    for factor in _FACTORS:
        try:
            graph = exporter.legalized(factor)
            ops = sum(isinstance(op, neura.ArrayOp) for op in graph.walk())
            if ops > _MOST_OPS_PER_TILE * len(exporter.array.tiles):
                break
            program = exporter.mapped(graph)
        except NeuraError:  # the copies do not fit, and the best so far does
            break
        found, misses = exporter.checked(program, factor, best.outcome), misses + 1
        if found.run.cycles * _LEAST_GAIN < best.run.cycles:
            best, misses = found, 0
        elif misses == 2:
            break
    return best


def _check_function(function: Function, profile: Profile) -> None:
    if neura.holds_array_code(function):
        hint = "export the source that it was made from"
        raise error_at(function, "this function is already lowered for our own array", hint)
    for type in result_types(function):
        if (held := neura.value_type(type)) == PTR:
            hint = "write the result through an argument"
            raise error_at(function, f"the function returns an address, as {type}", hint)
        if held and (held.size > WORD_BYTES or held.lanes):
            message = f"the function returns {type}, and {profile.name} has only words of 32 bits"
            raise error_at(function, message)


def _layout(image: Image) -> dict[str, Any]:
    """The options of --flatten-memory."""
    prefixes = {"argument": "", "global": "@"}
    places = (f"{prefixes[p.kind]}{p.id}:{p.byte}" for p in image.places if p.kind in prefixes)
    return {"places": tuple(places), "end": image.end}


def _bindings(image: Image) -> dict[str, Any]:
    """The options of --bind-arguments."""
    types = image.function.function_type.inputs.data
    values, objects = list[str](), dict[int, int]()
    for k, (payload, type) in enumerate(zip(image.payloads, types, strict=True)):
        if (held := neura.value_type(type)) == PTR:
            objects[k] = object_of(payload)
            sizes = payload.sizes if isinstance(payload, MemRef) else ()
            values += [f"{k}.dim{dimension}:{size}" for dimension, size in enumerate(sizes)]
        elif held and not held.lanes:
            values.append(f"{k}:{operand_text(Immediate(payload), held).removeprefix('#')}")
    sharers = Counter(objects.values())
    alone = (k for k, number in objects.items() if sharers[number] == 1)
    return {
        "values": tuple(values),
        "separate": tuple(k for k in alone if not isinstance(types[k], MemRefType)),
    }


def _memory_words(flat: ModuleOp) -> int:
    (memory,) = select_function(flat).function_type.inputs
    assert isinstance(memory, MemRefType)
    return memory.element_count()


def _check_size(flat: ModuleOp, array: Array) -> None:
    size = _memory_words(flat) * WORD_BYTES
    if size > (limit := min(array.memory.capacity or MAX_IMAGE_BYTES, MAX_IMAGE_BYTES)):
        message = f"the memory image has {size} bytes, and may have {limit}"
        raise error_at(select_function(flat), message)
