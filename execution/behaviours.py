"""What each op of the array does when it fires. The interpreter and the simulator share this.

A false value is `None`; a true one is its payload.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from operator import mul
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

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
from ..target.types import PTR, Payload, Signature, ValueType
from .failures import Failures
from .loops import LoopRange, Rounds
from .memory import MemRef

if TYPE_CHECKING:
    from .machine import Machine
    from .scratchpad import Banks


_MAX_KNOWN_ROUNDS = 1024


class Access(NamedTuple):
    kind: Literal["load", "store", "fill"]
    type: ValueType


class Launch:
    """What the ops of one kernel share while it runs. `start` makes it ready for the next run."""

    def __init__(
        self,
        machine: Machine,
        actions: Iterable[Action],
        is_graph: bool = True,
        banks: Banks | None = None,
        word_bits: int = 64,
    ) -> None:
        everything = [member for action in actions for member in action.walk()]
        self.machine, self.banks, self.word_bits = machine, banks, word_bits
        self.loops = {action.loop: action for action in everything if action.name in LOOPS}
        self._returns = any(action.name in RETURNS for action in everything)
        asserts = is_graph and any(action.name == "assert" for action in everything)
        self.failures = Failures[Any]() if asserts else None
        """Where the traps of a graph with assertions wait."""
        self.accessors: dict[Function, Access] = {}
        """The functions through which the ops reach memory."""
        self.rounds = Rounds({})
        bounds = (bound for action in self.loops.values() for bound in action.sources[-3:])
        self._varying = list(dict.fromkeys(b for b in bounds if not isinstance(b, Immediate)))
        self._known_rounds: dict[tuple[int, ...], Rounds] = {}
        self.last_round: int | None = None
        """The round that ends the launch, once that is known."""
        self._arguments: Sequence[Payload] = ()
        self._results: dict[int, Payload] = {}

    def start(self, arguments: Sequence[Payload]) -> None:
        self._arguments, self._results = arguments, {}
        if self.failures:
            self.failures.first = None
        if self.loops:
            bounds = tuple(map(self.constant, self._varying))
            self.rounds = self._known_rounds.get(bounds) or self._new_rounds(bounds)
        self.last_round = None if self._returns else self.rounds.count - 1

    def _new_rounds(self, bounds: tuple[int, ...]) -> Rounds:
        rounds = Rounds(
            {
                number: LoopRange(action.parent, *map(self.constant, action.sources[-3:]))
                for number, action in self.loops.items()
            }
        )
        # A subclass of int says where an address comes from, which equal bounds need not share.
        if len(self._known_rounds) < _MAX_KNOWN_ROUNDS and all(type(b) is int for b in bounds):
            self._known_rounds[bounds] = rounds
        return rounds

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


def _address(action: Action, launch: Launch) -> Function:
    indices = action.source_types[len(action.source_types) - len(action.strides) :]
    if launch.word_bits == 64:
        return addresser(action.strides, action.offset, indices)
    # The distance from the base wraps at the word's width. The object's number stays as it is.
    bias, mask = 1 << launch.word_bits - 1, (1 << launch.word_bits) - 1
    biased = addresser(action.strides, action.offset, indices)
    return lambda base, *indices: base + ((biased(bias, *indices) & mask) - bias)


def _gep(action: Action, launch: Launch) -> Function:
    address, bias, mask = _address(action, launch), 1 << PTR.bits - 1, (1 << PTR.bits) - 1
    return lambda *sources: (address(*sources) + bias & mask) - bias


def _load(action: Action, launch: Launch) -> Function:
    type, address = action.result_types[0], _address(action, launch)
    load = launch.machine.memory.loader(type)
    if launch.banks:
        load = launch.banks.loader(load, type)
    launch.accessors[load] = Access("load", type)
    if not action.strides and not action.offset:
        return load
    return lambda *sources: load(address(*sources))


def _store(action: Action, launch: Launch) -> Function:
    type, address = action.source_types[0], _address(action, launch)
    store = launch.machine.memory.storer(type)
    if launch.banks:
        store = launch.banks.storer(store, type)
    launch.accessors[store] = Access("store", type)
    if not action.strides and not action.offset:
        return store
    return lambda value, *sources: store(value, address(*sources))


def _memset(_: Action, launch: Launch) -> Function:
    fill: Function = launch.machine.memory.fill
    if launch.banks:
        fill = launch.banks.filler(fill)
    launch.accessors[fill] = Access("fill", ValueType("int", 8))
    return fill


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
    "gep": _gep,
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
