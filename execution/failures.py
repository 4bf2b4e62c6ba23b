"""Finds the failure that the source would meet first, among those of an overlapped schedule.

No value passes from an assertion to the access or division that it guards, so that op may fire,
and trap, before the assertion does. As a processor with precise exceptions would, we note each
trap, give the op a false result, and report once every earlier round has finished.
"""

from __future__ import annotations

from math import inf
from typing import Generic, NamedTuple, TypeVar

from ..target.arithmetic import Function, Trap
from ..target.instructions.model import Action
from ..target.types import Payload

_Culprit = TypeVar("_Culprit")


class Failure(NamedTuple, Generic[_Culprit]):
    round: int
    rank: float
    """Within a round the assertions come first, in source order."""
    culprit: _Culprit
    trap: Trap


class Failures(Generic[_Culprit]):
    def __init__(self) -> None:
        self.first: Failure[_Culprit] | None = None

    def deferring(self, fire: Function, action: Action, culprit: _Culprit) -> Function:
        """`fire` as a function of the round and the sources, which may be false."""
        rank = action.rank if action.name == "assert" else inf

        def guarded(round: int, *sources: Payload) -> Payload:
            try:
                return None if None in sources else fire(*sources)
            except Trap as trap:
                if self.first is None or (round, rank) < self.first[:2]:
                    self.first = Failure(round, rank, culprit, trap)
                return None

        return guarded
