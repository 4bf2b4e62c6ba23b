"""Turns a recipe into an input, and tries the function on it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, ModuleOp
from xdsl.ir import Attribute

from ...analysis.alias import MemoryObject
from ...analysis.roles import (
    divisor_objects,
    index_objects,
    marks_an_end,
    shapes_in,
    stated_numbers,
)
from ...analysis.writes import ops_run_by, symbols_used_by
from ...dialects.functions import Function, argument_name
from ...dialects.location import error_at
from ...dialects.neura import payload_type, value_type
from ...support.errors import NeuraError
from ...support.limits import DEFAULT_MAX_STEPS, MAX_MEMORY_BYTES
from ...target.arithmetic import Trap, fit
from ...target.types import PTR
from ..call import Call
from ..data import Input, Outcome, is_buffer, storage_of
from ..interpreter import Interpreter
from ..library import run_constructors
from ..machine import Machine
from ..memory import DATA_TYPES, data_type
from ..overlap import exclusive_kind
from ..variables import Variable, element_of, is_bookkeeping, output_symbols
from .growth import GrowthMonitor
from .recipes import (
    LARGEST_SIZE,
    POSITIVE,
    FunctionFacts,
    Recipe,
    opening_recipes,
)
from .values import Style

_OPENING_STEPS = 1_500_000
_EMPTY = {"type": "i8", "data": []}


class Sample(NamedTuple):
    recipe: Recipe
    input: Input
    steps: int
    outcome: Outcome | None
    """What the interpreter gives on the input, if the trial run could tell."""
    is_punned: bool = False
    """Whether pointers to different types share a buffer, which C does not allow."""


class Sampler:
    def __init__(self, module: ModuleOp, function: Function, seed: int = 0) -> None:
        self._module, self._function, self._seed = module, function, seed
        self._types = [payload_type(type) for type in function.function_type.inputs]
        self._refuse_if_too_large()
        self.steps = 0
        """The ops that all trials have run."""
        self.faults: list[str] = []
        self.has_overrun = False
        """Whether the last trial was stopped at its limit."""
        ops = ops_run_by(module, function)
        self._indices, self._divisors = index_objects(ops), divisor_objects(ops)
        self._find_variables(symbols_used_by(module, function.sym_name.data))
        arguments = function.regions[0].blocks[0].args
        held = [value_type(type) for type in self._types]
        pointers = [k for k, type in enumerate(held) if type == PTR]
        self._objects: list[MemoryObject] = [*(arguments[k] for k in pointers), *self._variables]
        self._scalars: list[int | str] = [
            *(k for k, type in enumerate(held) if type and type.kind == "int" and not type.lanes),
            *(symbol for symbol, variable in self._variables.items() if _is_integer(variable)),
        ]
        plain = [k for k in pointers if not isinstance(self._types[k], MemRefType)]
        shapes = list(shapes_in(ops))
        self.facts = FunctionFacts(
            len(self._scalars),
            len(self._objects),
            [k for k in pointers if not exclusive_kind(function, k)],
            [(a, b) for a, b in pairwise(plain) if marks_an_end(arguments[b], ops)],
            sorted(stated_numbers(ops)),
            sorted({size for shape in shapes for size in shape if 0 < size <= LARGEST_SIZE}),
            # A row of a few elements is a point or a colour, which no size argument runs over.
            min((size for shape in shapes for size in shape[1:] if size > 4), default=LARGEST_SIZE),
        )

    def _refuse_if_too_large(self, size: int = 1) -> None:
        memrefs = [type for type in self._types if isinstance(type, MemRefType)]
        total = sum(_span(type, size) * element_of(type).size for type in memrefs)
        if total > MAX_MEMORY_BYTES:
            need, limit = -(-total // 2**20), MAX_MEMORY_BYTES // 2**20
            message = f"the function's arguments take {need:,} MiB; a run may use {limit:,} MiB"
            raise error_at(self._function, message)

    def _find_variables(self, used: Sequence[str]) -> None:
        """The globals that an input can set, and those among them that start as more than zeros."""
        output_symbols(self._module, self._function)  # for its check of their sizes
        machine = Interpreter(self._module)
        found = [each for symbol, each in machine.globals.variables.items() if symbol in used]
        self._names = machine.globals.names
        self._variables = {
            each.symbol: each
            for each in found
            if (each.is_declaration or not each.is_constant)
            and not (each.is_rewritten or each.pointer_offsets)
            and not is_bookkeeping(each.symbol)
        }
        defined = [symbol for symbol, each in self._variables.items() if not each.is_declaration]
        try:
            run_constructors(machine, self._function)
            self._initialized = {s for s in defined if machine.globals.contents(s).strip(b"\0")}
        except Trap as trap:
            raise error_at(self._function, str(trap)) from None

    def first_samples(self) -> Iterator[Sample]:
        """Samples from large to small, for a caller that takes the first that suits it."""
        groups, too_long, is_empty = opening_recipes(self.facts), None, True
        has_sizes = bool(self._scalars) or any(
            DYNAMIC_INDEX in _shape(type) for type in self._types
        )
        limit, overruns = _OPENING_STEPS if has_sizes else _OPENING_STEPS // 4, 0
        for group in groups:
            if overruns > has_sizes and group is not groups[-2]:
                continue  # the sizes may not be what makes it long: try the smallest only
            for recipe in group:
                if sample := self.sample(recipe, limit):
                    is_empty = False
                    yield sample
                elif self.has_overrun:
                    too_long, overruns = too_long or recipe, overruns + 1
                    break
        if too_long and is_empty and (sample := self.sample(too_long, DEFAULT_MAX_STEPS)):
            yield sample
        raise error_at(
            self._function,
            "the function runs on none of the generated inputs; give one with --input",
            f"the first of them stopped with: {self.faults[-1 if too_long else 0]}",
        )

    def sample(self, recipe: Recipe, max_steps: int) -> Sample | None:
        """The recipe's input, if the function runs to its end on that."""
        machine = Interpreter(self._module, max_steps)
        try:
            self._refuse_if_too_large(recipe.size)
            return self._try(machine, recipe, Random(f"{self._seed} {recipe}"))
        except (NeuraError, Trap, RecursionError) as fault:
            self.faults.append(fault.message if isinstance(fault, NeuraError) else str(fault))
            return None
        finally:
            self.steps += machine.clock
            self.has_overrun = machine.clock > max_steps

    def _try(self, machine: Machine, recipe: Recipe, random: Random) -> Sample:
        scalars = dict(zip(self._scalars, recipe.scalars, strict=True))
        args = [self._argument(k, recipe, scalars, random) for k in range(len(self._types))]
        chosen = [s for s in self._variables if recipe.overrides or s not in self._initialized]
        variables = {s: self._global(s, recipe, scalars, random) for s in chosen}
        growing = [k for k, arg in enumerate(args) if arg is _EMPTY]
        untyped = [symbol for symbol in chosen if _has_no_layout(self._variables[symbol])]
        monitor = GrowthMonitor(machine.memory, random)
        machine.memory.monitor = monitor if growing or untyped else None
        call = Call(machine, self._function, self._input(args, variables))
        payloads, arguments = call.arguments.payloads, self._function.regions[0].blocks[0].args
        for number in growing:
            monitor.add(payloads[number], self._style(arguments[number], recipe))
        for symbol in untyped:
            monitor.add(machine.address_of(symbol), self._style(symbol, recipe))
        (first, *others), distance = recipe.sharing or ((-1,), 0)
        for place, number in enumerate(others, 1):
            payloads[number] = payloads[first] + place * distance
        results = machine.call(self._function, payloads)
        if not growing and not untyped:
            return Sample(
                recipe, self._input(args, variables), machine.clock, call.outcome(results)
            )
        for k in (number for number in growing if number not in others):
            args[k] = monitor.first_contents(
                payloads[k], least=distance * len(others) * (k == first)
            )
        for symbol in untyped:
            element = self._variables[symbol].element
            variables[symbol] = monitor.first_contents(machine.address_of(symbol), element)
        for place, number in enumerate(others, 1):
            offset = place * distance // DATA_TYPES[args[first]["type"]].size
            args[number] = {"view_of": first, "offset": offset}
        is_punned = bool(others) and len(monitor.types_used(payloads[first])) > 1
        return Sample(recipe, self._input(args, variables), machine.clock, None, is_punned)

    def _input(self, args: list[Any], variables: dict[str, Any]) -> Input:
        return Input(args, {self._names[s]: each for s, each in variables.items()}, in_arrays=True)

    def _style(self, object: MemoryObject, recipe: Recipe) -> Style:
        if recipe.exception and object in self._objects[recipe.exception[0] :][:1]:
            return recipe.exception[1]
        if object in self._indices:
            return recipe.indices
        return POSITIVE if object in self._divisors else recipe.data

    def _argument(
        self, number: int, recipe: Recipe, scalars: dict[int | str, int], random: Random
    ) -> Any:
        type, held = self._types[number], value_type(self._types[number])
        if isinstance(type, MemRefType):
            style = self._style(self._function.regions[0].blocks[0].args[number], recipe)
            data = style.draw_array(element := element_of(type), _span(type, recipe.size), random)
            shape = [recipe.size if size == DYNAMIC_INDEX else size for size in type.get_shape()]
            return {"type": str(data_type(element)), "shape": shape, "data": data}
        if held is None or held == PTR:
            return held and _EMPTY
        return fit(scalars[number], held) if number in scalars else recipe.data.draw(held, random)

    def _global(
        self, symbol: str, recipe: Recipe, scalars: dict[int | str, int], random: Random
    ) -> dict[str, Any]:
        variable = self._variables[symbol]
        style = Style([scalars[symbol]]) if symbol in scalars else self._style(symbol, recipe)
        whole = variable.type
        type = element_of(whole) if isinstance(whole, MemRefType) else variable.element
        data = style.draw_array(type, variable.size // type.size, random)
        return {"type": str(variable.element), "data": data}


def describe(function: Function, input: Input) -> str:
    """The sizes of an input in words, as in `n = 43, a[43], b = a + 2`."""

    def name(number: int) -> str:
        return argument_name(function, number).replace("argument ", "arg")

    def part(called: str, value: Any) -> str:
        if not is_buffer(value):
            return f"{called} = {value:.3g}" if isinstance(value, float) else f"{called} = {value}"
        if "view_of" in value:
            return f"{called} = {name(value['view_of'])} + {value['offset']}"
        return f"{called}[{' x '.join(map(str, value.get('shape', [len(value['data'])])))}]"

    parts = [part(name(number), arg) for number, arg in enumerate(input.args)]
    for called, value in input.globals.items():
        parts.append(part(called, value["data"][0].item() if len(value["data"]) == 1 else value))
    return ", ".join(parts) or "no arguments"


def _shape(type: Attribute) -> Sequence[int]:
    return type.get_shape() if isinstance(type, MemRefType) else ()


def _span(type: MemRefType[Attribute], open_size: int) -> int:
    shape = [open_size if size == DYNAMIC_INDEX else size for size in type.get_shape()]
    return storage_of(type, shape).length


def _is_integer(variable: Variable) -> bool:
    return variable.element.kind == "int" and variable.size == variable.element.size


def _has_no_layout(variable: Variable) -> bool:
    """Whether only a run can tell its size, or the type of each of its bytes."""
    is_bytes = variable.element.size == 1 and variable.size > 1
    return not isinstance(variable.type, MemRefType) and (is_bytes or not variable.size)
