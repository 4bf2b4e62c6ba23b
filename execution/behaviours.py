"""What each op of the array does when it fires. The interpreter and the simulator share this.

A false value is `None`; a true one is its payload.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from operator import mul
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ..target.arithmetic import Function, Trap, fit
from ..target.instructions.model import (
    LOOPS,
    RETURNS,
    Action,
    Constant,
    Global,
    Immediate,
    Operand,
    Parameter,
)
from ..target.ops import OPS, evaluator
from ..target.types import Payload, Signature, ValueType
from .failures import Failures
from .loops import LoopRange, Rounds
from .memory import MemRef

if TYPE_CHECKING:
    from .machine import Machine
    from .scratchpad import Banks


class Launch:
    """What the ops of one kernel share while it runs. `start` makes it ready for the next run."""

    def __init__(
        self,
        machine: Machine,
        actions: Iterable[Action],
        is_graph: bool = True,
        banks: Banks | None = None,
    ) -> None:
        everything = [member for action in actions for member in action.walk()]
        self.machine, self.banks = machine, banks
        self.loops = {action.loop: action for action in everything if action.name in LOOPS}
        self._returns = any(action.name in RETURNS for action in everything)
        asserts = is_graph and any(action.name == "assert" for action in everything)
        self.failures = Failures[Any]() if asserts else None
        """Where the traps of a graph with assertions wait."""
        self.rounds = Rounds({})
        self.last_round: int | None = None
        """The round that ends the launch, once that is known."""
        self._arguments: Sequence[Payload] = ()
        self._results: dict[int, Payload] = {}

    def start(self, arguments: Sequence[Payload]) -> None:
        self._arguments, self._results = arguments, {}
        if self.failures:
            self.failures.first = None
        if self.loops:
            self.rounds = Rounds(
                {
                    number: LoopRange(action.parent, *map(self.constant, action.sources[-3:]))
                    for number, action in self.loops.items()
                }
            )
        self.last_round = None if self._returns else self.rounds.count - 1

    def constant(self, operand: Operand) -> Payload:
        """The payload of a literal, an argument or a global's address."""
        if isinstance(operand, Immediate):
            return operand.payload
        if isinstance(operand, Global):
            return self.machine.address_of(operand.name)
        assert isinstance(operand, Parameter)
        if operand.number >= len(self._arguments):
            raise Trap(f"there is no arg{operand.number} among {len(self._arguments)} arguments")
        argument = self._arguments[operand.number]
        if operand.dimension is None:
            return argument
        if not isinstance(argument, MemRef) or operand.dimension >= len(argument.sizes):
            raise Trap(f"arg{operand.number} has no dimension {operand.dimension}")
        return argument.sizes[operand.dimension]

    def give(self, round: int, first: int, payloads: Sequence[Payload]) -> None:
        """Records a true return. On the array a later round's may come before an earlier one's."""
        if self.last_round is None or round < self.last_round:
            self.last_round, self._results = round, {}
        if round == self.last_round:
            self._results = dict(enumerate(payloads, first)) | self._results

    def results(self, count: int) -> list[Payload]:
        for number in range(count):
            if number not in self._results:
                raise Trap(f"the launch ended in round {self.last_round} without result {number}")
        return [self._results[number] for number in range(count)]


class Behaviour(NamedTuple):
    """How to fire an op. With several results, `fire` gives them as a tuple."""

    fire: Function
    strict: bool
    """If so, the op is false when a source is, and else `fire(*payloads)`.
    If not, it is always `fire(round, *sources)`."""


_Builder: TypeAlias = Callable[[Action, Launch], Function]


def behaviour_of(action: Action, launch: Launch, culprit: object) -> Behaviour:
    """The behaviour of any op of the table but a fused one, which runs its members.

    `culprit` is the op or instruction to name if the op's trap has to wait in `launch.failures`.
    """
    behaviour = _behaviour(action, launch)
    if launch.failures and OPS[action.name].has_effects:
        return Behaviour(launch.failures.deferring(behaviour.fire, action, culprit), False)
    return behaviour


def _behaviour(action: Action, launch: Launch) -> Behaviour:
    if OPS[action.name].arithmetic:
        signature = Signature(action.source_types, action.result_types[0], action.kind)
        return Behaviour(evaluator(action.name, signature), True)
    if action.name in _STRICT:
        return Behaviour(_STRICT[action.name](action, launch), True)
    if action.name not in _PREDICATED:
        raise Trap(f"the op '{action.name}' has no arithmetic")
    return Behaviour(_PREDICATED[action.name](action, launch), False)


def zero_of(type: ValueType) -> Payload:
    return fit((0,) * type.lanes if type.lanes else 0, type)


def addresser(strides: Sequence[int], offset: int, types: Sequence[ValueType]) -> Function:
    """The function from a base and indices of these types to an address."""
    # An index is signed, so a set i1 is -1.
    strides = [-s if type.bits == 1 else s for s, type in zip(strides, types, strict=True)]
    if len(strides) == 1:
        (stride,) = strides
        return lambda base, i: base + i * stride + offset
    if len(strides) == 2:
        row, column = strides
        return lambda base, i, j: base + i * row + j * column + offset
    return lambda base, *indices: base + sum(map(mul, indices, strides), offset)


def _address(action: Action) -> Function:
    indices = action.source_types[len(action.source_types) - len(action.strides) :]
    return addresser(action.strides, action.offset, indices)


def _load(action: Action, launch: Launch) -> Function:
    type, address = action.result_types[0], _address(action)
    load = launch.machine.memory.loader(type)
    if launch.banks:
        load = launch.banks.loader(load, type)
    if not action.strides and not action.offset:
        return load
    return lambda *sources: load(address(*sources))


def _store(action: Action, launch: Launch) -> Function:
    type, address = action.source_types[0], _address(action)
    store = launch.machine.memory.storer(type)
    if launch.banks:
        store = launch.banks.storer(store, type)
    if not action.strides and not action.offset:
        return store
    return lambda value, *sources: store(value, address(*sources))


def _memset(_: Action, launch: Launch) -> Function:
    fill = launch.machine.memory.fill
    return launch.banks.filler(fill) if launch.banks else fill


def _alloca(action: Action, launch: Launch) -> Function:
    address = launch.machine.memory.allocate(action.size, "a kernel's alloca")
    return lambda *_: address


def assertion(message: str) -> Function:
    def check(holds: int) -> None:
        if not holds:
            raise Trap(f"the assertion failed: {message}")

    return check


def _grant_always(action: Action, _: Launch) -> Function:
    held = zero = zero_of(action.result_types[0])

    def fire(round: int, source: Payload) -> Payload:
        nonlocal held
        if source is not None or not round:
            held = zero if source is None else source
        return held

    return fire


def _phi(round: int, *sources: Payload) -> Payload:
    for source in sources:
        if source is not None:
            return source
    return None


def _phi_start(action: Action, _: Launch) -> Function:
    if isinstance(action.sources[0], Constant):
        return lambda round, initial, carried: carried if round else initial
    return lambda round, initial, carried: carried if round and initial is None else initial


def _invariant(action: Action, _: Launch) -> Function:
    held = None

    def fire(round: int, initial: Payload, condition: Payload) -> Payload:
        nonlocal held
        if not (round and condition):
            held = initial
        return held

    return fire


def _merge(round: int, condition: Payload, if_true: Payload, if_false: Payload) -> Payload:
    if condition is None:
        return None
    return if_true if condition else if_false


def _counter(action: Action, launch: Launch) -> Function:
    loop = action.loop
    return lambda round, *_: launch.rounds.index(loop, round)


def _loop_control(action: Action, launch: Launch) -> Function:
    def fire(round: int, *_: Payload) -> tuple[int | None, int]:
        index = launch.rounds.index(action.loop, round)
        return index, int(index is not None)

    return fire


def _return(action: Action, launch: Launch) -> Function:
    count = len(action.sources) if action.name == "return_value" else 0

    def fire(round: int, *sources: Payload) -> None:
        if None not in sources:
            launch.give(round, action.first_result, sources[:count])

    return fire


def _always(fire: Function) -> _Builder:
    return lambda action, launch: fire


_STRICT: dict[str, _Builder] = {
    "constant": _always(lambda value: value),
    "grant_predicate": _always(lambda value, condition: value if condition else None),
    "true_steer": _always(lambda value, condition: value if condition else None),
    "false_steer": _always(lambda value, condition: None if condition else value),
    "gep": lambda action, _: _address(action),
    "load": _load,
    "load_indexed": _load,
    "store": _store,
    "store_indexed": _store,
    "memset": _memset,
    "alloca": _alloca,
    "assert": lambda action, _: assertion(action.message),
    "call": lambda action, launch: launch.machine.special_function(action.callee),
}

_PREDICATED: dict[str, _Builder] = {
    "grant_once": _always(lambda round, value: None if round else value),
    "grant_always": _grant_always,
    "phi": _always(_phi),
    "phi_start": _phi_start,
    "carry": _always(lambda round, initial, condition, carried: carried if condition else initial),
    "invariant": _invariant,
    "merge": _always(_merge),
    "extract_predicate": _always(lambda round, source: int(source is not None)),
    "counter": _counter,
    "loop_control": _loop_control,
    "return_value": _return,
    "return_void": _return,
}
