"""Turns ops into closures over a frame, once, so that running them looks nothing up.

A dialect's ops get their meaning from handlers:

    @handles("demo.double")
    def _double(op: Operation, scope: Scope) -> Step:
        return scope.apply(lambda x: 2 * x, op.operands, op.results[0])

The handlers of the dialect `d` are loaded from `neura.execution.handlers.d`, if that exists.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias, TypeVar

from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.traits import IsTerminator

from ..dialects.location import error_at
from ..dialects.neura import ArrayOp, Source
from ..dialects.semantics import evaluator_of, sources_of
from ..target.arithmetic import Function, Trap
from ..target.instructions.model import Action, Parameter
from ..target.types import Payload
from .actions import folded_constant
from .behaviours import Launch, behaviour_of

Frame: TypeAlias = list[Any]
"""The values of one call or launch, by slot."""
Step: TypeAlias = Callable[[Frame], Any]
"""Runs one op. A branch's step returns the block to go to."""
Reader: TypeAlias = Callable[[Frame], Sequence[Payload]]
Writer: TypeAlias = Callable[[Frame, Sequence[Payload]], None]
Runner: TypeAlias = Callable[[Frame, Sequence[Payload]], Sequence[Payload]]
"""Runs a region on its arguments, and gives the operands of the terminator that ends it."""

ROUND = 0
"""The slot that holds the number of the current round."""

_Handler = TypeVar("_Handler", bound=Callable[[Any, "Scope"], Step | None])
_HANDLERS: dict[str, Callable[[Any, Scope], Step | None]] = {}


def handles(*names: str) -> Callable[[_Handler], _Handler]:
    """Registers what compiles the named ops. It returns None for an op that needs no step."""

    def register(handler: _Handler) -> _Handler:
        _HANDLERS.update(dict.fromkeys(names, handler))
        return handler

    return register


def _handler_for(name: str) -> Callable[[Any, Scope], Step | None] | None:
    dialect = name.partition(".")[0]
    module = f"neura.execution.handlers.{dialect}"
    if name not in _HANDLERS and dialect.isidentifier() and find_spec(module):
        import_module(module)
    return _HANDLERS.get(name)


class _Block(NamedTuple):
    steps: list[Step]
    ops: dict[Step, Operation]
    cost: int
    last: Operation
    outputs: Reader | None
    """What it gives if it ends the region; None if it ends in a branch."""


class Scope:
    """Compiles the ops of one function or kernel, and lays out its frame."""

    def __init__(self, launch: Launch, actions: Mapping[ArrayOp, Action]) -> None:
        self.machine = launch.machine
        self.launch = launch
        self.actions = actions
        self._template: Frame = [0]
        self._slots: dict[object, int] = {}
        self._parameters: dict[Parameter, int] = {}

    def new_frame(self) -> Frame:
        """A frame for the launch that has just started."""
        frame = self._template.copy()
        for parameter, slot in self._parameters.items():
            frame[slot] = self.launch.constant(parameter)
        return frame

    def new_slot(self, initial: Payload = None) -> int:
        self._template.append(initial)
        return len(self._template) - 1

    def slot(self, value: SSAValue | Operation | Block) -> int:
        """Where the frame keeps a value, or the state that belongs to an op."""
        if value not in self._slots:
            self._slots[value] = self.new_slot()
        return self._slots[value]

    def source_slots(self, op: Operation) -> list[int]:
        """The slots of an op's operands and folded constants."""
        return [self._source_slot(source, op) for source in sources_of(op)]

    def _source_slot(self, source: Source, user: Operation) -> int:
        if isinstance(source, SSAValue):
            return self.slot(source)
        constant = folded_constant(source, user)
        if not isinstance(constant, Parameter):
            return self.new_slot(self.launch.constant(constant))
        if constant not in self._parameters:
            self._parameters[constant] = self.new_slot()
        return self._parameters[constant]

    def define(self, value: SSAValue, payload: Payload) -> None:
        """Gives a value that is the same in every run."""
        self._template[self.slot(value)] = payload

    def forward(self, source: SSAValue, result: SSAValue) -> Step | None:
        """Makes `result` another name for `source`."""
        if result in self._slots:  # a block that uses it came first
            return self.apply(lambda payload: payload, [source], result)
        self._slots[result] = self.slot(source)
        return None

    def reader(self, values: Sequence[SSAValue]) -> Reader:
        return slots_reader([self.slot(value) for value in values])

    def writer(self, values: Sequence[SSAValue]) -> Writer:
        slots = [self.slot(value) for value in values]
        if slots and slots == list(range(slots[0], slots[0] + len(slots))):
            span = slice(slots[0], slots[-1] + 1)

            def write_span(frame: Frame, payloads: Sequence[Payload]) -> None:
                if len(payloads) != len(slots):
                    raise Trap(f"{len(payloads)} values cannot stand for {len(slots)}")
                frame[span] = payloads

            return write_span

        def write(frame: Frame, payloads: Sequence[Payload]) -> None:
            for slot, payload in zip(slots, payloads, strict=False):
                frame[slot] = payload

        return write

    def apply(
        self, function: Function, operands: Sequence[SSAValue], result: SSAValue | None = None
    ) -> Step:
        """The step `result = function(*operands)`."""
        target = self.new_slot() if result is None else self.slot(result)
        return slots_step(function, [self.slot(value) for value in operands], target)

    def apply_all(self, function: Callable[[Sequence[Payload]], Any], op: Operation) -> Step:
        """The step that turns the list of an op's operands into the list of its results."""
        read, write = self.reader(op.operands), self.writer(op.results)
        return lambda frame: write(frame, function(read(frame)))

    def jump(self, target: Block, arguments: Sequence[SSAValue]) -> Step:
        """The step that goes to a block."""
        read, write = self.reader(arguments), self.writer(target.args)

        def go(frame: Frame) -> Block:
            write(frame, read(frame))
            return target

        return go if arguments else lambda _: target

    def branch(self, condition: SSAValue, taken: Step, otherwise: Step) -> Step:
        slot = self.slot(condition)
        return lambda frame: taken(frame) if frame[slot] else otherwise(frame)

    def switch(self, value: SSAValue, cases: dict[int, Step], default: Step) -> Step:
        slot = self.slot(value)
        return lambda frame: cases.get(frame[slot], default)(frame)

    def step(self, op: Operation) -> Step | None:
        """Compiles one op."""
        try:
            if handler := _handler_for(op.name):
                return handler(op, self)
            if isinstance(op, ArrayOp):
                return self._array_step(op)
            return self.arithmetic(op)
        except Trap as trap:
            raise error_at(op, f"'{op.name}': {trap}") from None

    def _array_step(self, op: ArrayOp) -> Step:
        """The step of any op that takes a tile."""
        fire, strict = behaviour_of(self.actions[op], self.launch, op)
        sources, values = self.source_slots(op), op.values
        if len(values) > 1:
            read, write = slots_reader([ROUND, *sources]), self.writer(values)
            return lambda frame: write(frame, fire(*read(frame)))
        target = self.slot(values[0]) if values else self.new_slot()
        if strict:
            return _strict_step(fire, sources, target)
        return slots_step(fire, [ROUND, *sources], target)

    def arithmetic(self, op: Operation) -> Step:
        """The step of an op that means a row of the op table."""
        if (function := evaluator_of(op)) is None:
            raise error_at(op, f"the interpreter cannot run '{op.name}'")
        return self.apply(function, op.operands, op.results[0])

    def region(self, region: Region) -> Runner:
        """Compiles a region of any number of blocks."""
        if (first := region.first_block) is None:
            return lambda frame, arguments: ()
        enter, machine = self.writer(first.args), self.machine
        blocks = {block: self._block(block) for block in region.blocks}
        entry = blocks[first]

        def run(frame: Frame, arguments: Sequence[Payload]) -> Sequence[Payload]:
            if arguments:
                enter(frame, arguments)
            block = entry
            while True:
                steps, ops, cost, last, outputs = block
                machine.clock += cost
                if machine.clock > machine.limit:
                    raise error_at(last, f"'{last.name}': {machine.overrun()}")
                try:
                    for step in steps:
                        target = step(frame)
                except (Trap, TypeError, AttributeError) as error:
                    raise self._located(error, ops[step], frame) from None
                if outputs:
                    return outputs(frame)
                block = blocks[target]

        return run

    def _block(self, block: Block) -> _Block:
        owner, last = block.parent_op(), block.last_op
        assert owner is not None
        leaves = last is not None and last.has_trait(IsTerminator) and not last.successors
        yields = leaves and last is not None and last.name != "llvm.unreachable"
        body = list(block.ops)[: -1 if yields else None]
        ops = {step: op for op in body if (step := self.step(op))}
        outputs = None
        if last is None or not last.successors:
            outputs = self.reader(last.operands if last and yields else ())
        cost = self.machine.timing_rule.host(max(1, len(body) + yields))
        return _Block(list(ops), ops, cost, last or owner, outputs)

    def _located(self, error: Exception, op: Operation, frame: Frame) -> Exception:
        if isinstance(error, Trap):
            return error_at(op, f"'{op.name}': {error}")
        if any(frame[self.slot(value)] is None for value in op.operands):
            return error_at(op, f"'{op.name}' reads a value that is not defined in this round")
        return error_at(op, f"'{op.name}' cannot run on its operands: {error}")


def slots_reader(slots: Sequence[int]) -> Reader:
    if len(slots) > 1:
        return itemgetter(*slots)
    return itemgetter(slice(slots[0], slots[0] + 1) if slots else slice(0))


def slots_step(function: Function, sources: Sequence[int], target: int) -> Step:
    """The step `frame[target] = function(...)`, without unpacking for the common arities."""
    read = slots_reader(sources)
    a, b = (*sources, 0, 0)[:2]

    def unary(frame: Frame) -> None:
        frame[target] = function(frame[a])

    def binary(frame: Frame) -> None:
        frame[target] = function(frame[a], frame[b])

    def general(frame: Frame) -> None:
        frame[target] = function(*read(frame))

    return {1: unary, 2: binary}.get(len(sources), general)


def _strict_step(fire: Function, sources: Sequence[int], target: int) -> Step:
    """As `slots_step`, but the result is false if any source is."""
    read = slots_reader(sources)

    def step(frame: Frame) -> None:
        payloads = read(frame)
        frame[target] = None if None in payloads else fire(*payloads)

    return step
