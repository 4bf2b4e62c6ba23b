"""A kernel's accesses as a banked memory sees them, and the II that its banks need.

An address is `object + offset + sum(stride * variable)`. A variable is the trip number of a loop,
the number of the round, or a value that only a run can tell. Nothing here bears on results: where
the description is wrong, the array only stalls more than was expected.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ..support.wording import counted
from ..target.hardware import Scratchpad


class Loop(NamedTuple):
    """A loop of the counter tree. As a variable, the number of its trip, from 0."""

    parent: int | None
    """Its place among the variables, which is before this one's."""
    trips: int
    is_known: bool = True
    """False where the trips are a guess."""


class Unknown(NamedTuple):
    """A value that only a run can tell, such as a row's length or a loaded index."""

    loops: tuple[int, ...] = ()
    """The variables with which it changes. With none, it is fixed for a launch."""


ROUND = 0
"""The first variable counts the rounds. The others are `Traffic.variables`, from 1."""


class Condition(NamedTuple):
    """That a loop is running, or that it is, or is not, in one of its trips."""

    loop: int
    trip: int | None = None
    """0 for the first and -1 for the last."""
    holds: bool = True


class Access(NamedTuple):
    """One bank word that a node loads or stores."""

    node: int
    object: int
    offset: int
    strides: tuple[tuple[int, int], ...]
    """The bytes for each variable, in the order of the variables."""
    writes: bool = False
    conditions: tuple[Condition, ...] = ()


class Placement(NamedTuple):
    """Where an object starts in the period of the banks."""

    offset: int | None
    """None while the compiler is free to choose."""
    alignment: int = 1


class Traffic(NamedTuple):
    memory: Scratchpad
    word_bytes: int
    rounds: int
    """Expected of one launch."""
    variables: tuple[Loop | Unknown, ...]
    accesses: tuple[Access, ...]
    objects: tuple[Placement, ...]

    def variable(self, number: int) -> Loop | Unknown:
        return Loop(None, self.rounds, False) if number == ROUND else self.variables[number - 1]

    def changes(self, number: int) -> bool:
        """Whether a variable changes during a launch."""
        found = self.variable(number)
        if isinstance(found, Unknown):
            return bool(found.loops)
        return found.trips > 1 or not found.is_known

    @property
    def unplaced(self) -> Traffic:
        return self._replace(objects=tuple(each._replace(offset=None) for each in self.objects))


class FixedBank(NamedTuple):
    """Accesses that come to one bank in every round of a launch, each for a word of its own."""

    accesses: tuple[Access, ...]
    number: int | None
    """None where it depends on the launch, or on a placement that is still to be chosen."""


def _distinct_words(traffic: Traffic) -> Iterator[Access]:
    """The accesses of every round. One load stands for all that may read its word."""
    read: set[Hashable] = set()
    for access in traffic.accesses:
        # An object starts on a word, and so does this offset if the strides keep to whole words.
        on_words = not any(stride % traffic.word_bytes for _, stride in access.strides)
        word = access.object, access.strides, on_words and access.offset // traffic.word_bytes
        if not access.conditions and (access.writes or word not in read):
            read.update([] if access.writes else [word])
            yield access


def fixed_banks(traffic: Traffic) -> list[FixedBank]:
    """The fullest first. An access that moves through the banks is in none of them."""
    memory, groups = traffic.memory, dict[tuple[Hashable, int], list[Access]]()
    for access in _distinct_words(traffic):
        moving = tuple((v, n % memory.period) for v, n in access.strides if n % memory.period)
        if any(traffic.changes(variable) for variable, _ in moving):
            continue
        start = traffic.objects[access.object].offset
        origin = (moving, access.object) if moving or start is None else None
        groups.setdefault((origin, memory.bank_of(access.offset + (start or 0))), []).append(access)
    found = (FixedBank(tuple(own), None if at else bank) for (at, bank), own in groups.items())
    return sorted(found, key=lambda bank: -len(bank.accesses))


def bank_bound(traffic: Traffic) -> tuple[int, str]:
    """The least II at which no round has to stall, and in words the accesses that set it."""
    banks, every = traffic.memory.banks or 1, tuple(_distinct_words(traffic))
    spread = -(-len(every) // banks)
    fullest = next(iter(fixed_banks(traffic)), None)
    if fullest and len(fullest.accesses) >= spread:
        where = "one bank" if fullest.number is None else f"bank {fullest.number}"
        return len(fullest.accesses), f"{_in_words(fullest.accesses)} on {where}"
    return spread, f"{_in_words(every)} on {counted(banks, 'bank')}"


def _in_words(accesses: tuple[Access, ...]) -> str:
    stores = sum(access.writes for access in accesses)
    counts = (len(accesses) - stores, "load"), (stores, "store")
    return " and ".join(counted(n, kind) for n, kind in counts if n)
