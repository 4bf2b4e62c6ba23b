"""Where the cycles of a simulation went."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

from ..support.errors import Location

PARTS = ("array", "stalls", "host", "launch", "configuration")


@dataclass(frozen=True)
class Counts:
    """The events that take energy. Only true values count, each with its whole route."""

    firings: Mapping[str, int] = field(default_factory=dict)
    """By opcode. A fused op counts as its members, and a move only as the traffic it causes."""
    link_transfers: int = 0
    register_reads: int = 0
    register_writes: int = 0
    bank_accesses: tuple[int, ...] = ()
    """The words that each bank has served. An ideal memory has one entry, its accesses."""
    control_reads: int = 0
    """Each tile that has an instruction reads its control memory in each cycle but a stall."""

    def __add__(self, other: Counts) -> Counts:
        return Counts(
            dict(sorted((Counter(self.firings) + Counter(other.firings)).items())),
            self.link_transfers + other.link_transfers,
            self.register_reads + other.register_reads,
            self.register_writes + other.register_writes,
            tuple(map(sum, zip_longest(self.bank_accesses, other.bank_accesses, fillvalue=0))),
            self.control_reads + other.control_reads,
        )

    def to_document(self) -> dict[str, Any]:
        return {**vars(self), "bank_accesses": list(self.bank_accesses)}


@dataclass(frozen=True)
class Energy:
    """An estimate of the array's dynamic energy, in picojoules. `energy.py` makes it."""

    parts: Mapping[str, float]
    by_opcode: Mapping[str, float]
    """Of the part `ops`."""
    source: str
    """Where the table says that its figures come from."""

    @property
    def total(self) -> float:
        return math.fsum(self.parts.values())

    def to_document(self) -> dict[str, Any]:
        return {
            "unit": "pJ",
            "total": round(self.total, 3),
            "parts": {name: round(value, 3) for name, value in self.parts.items()},
            "by_opcode": {name: round(value, 3) for name, value in self.by_opcode.items()},
            "source": self.source,
        }


@dataclass
class KernelProfile:
    """The launches of one configuration, for one loop of the source."""

    name: str
    source: Location | None
    """None in a folder that has no source lines."""
    launches: int = 0
    cycles: int = 0
    """On the array. The loads of its configuration are not among them, nor its stalls."""
    stalls: int = 0
    """Waiting for banks."""
    firings: int = 0
    """Of its loads, stores and arithmetic ops, each of which fires once in every II."""
    useful_firings: int = 0
    """Those on true values. The others fill or drain the pipeline, or lie on a path not taken."""
    counts: Counts = Counts()
    layer: str | None = None
    """Of a model. Where several are fused, the first."""

    @property
    def useful_share(self) -> float:
        return self.useful_firings / self.firings if self.firings else 0.0

    def to_document(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "file": self.source and self.source.file,
            "line": self.source and self.source.line,
            **({"layer": self.layer} if self.layer else {}),
            "launches": self.launches,
            "cycles": self.cycles,
            "stalls": self.stalls,
            "useful_share": round(self.useful_share, 4),
        }


class LayerProfile(NamedTuple):
    """The kernels of one layer of a model, together."""

    name: str
    launches: int
    cycles: int
    stalls: int


@dataclass(frozen=True)
class Profile:
    """On one CGRA the five parts add up to the run's cycles. On several they overlap in time."""

    array: int
    """Each launch from its first instruction to its last."""
    stalls: int
    """Waiting for a bank, or for data from another CGRA."""
    host: int
    launch: int
    """Passing arguments and results."""
    configuration: int
    kernels: tuple[KernelProfile, ...]
    """In the order of their first launches."""
    energy: Energy | None = None
    has_counts: bool = True
    """False for a run of the hardware, which counts clocks but no firings or traffic."""

    @property
    def parts(self) -> dict[str, int]:
        return {part: getattr(self, part) for part in PARTS}

    @property
    def counts(self) -> Counts:
        """Of all launches, on all CGRAs."""
        return sum((kernel.counts for kernel in self.kernels), Counts())

    @property
    def layers(self) -> list[LayerProfile]:
        """In the order of their first launches. A source that names no layer has none."""
        groups: dict[str, list[tuple[int, int, int]]] = {}
        for each in self.kernels:
            if each.layer:
                groups.setdefault(each.layer, []).append((each.launches, each.cycles, each.stalls))
        return [
            LayerProfile(name, *map(sum, zip(*rows, strict=True))) for name, rows in groups.items()
        ]

    def to_document(self) -> dict[str, Any]:
        kernels = [kernel.to_document() for kernel in self.kernels]
        if not self.has_counts:
            for kernel in kernels:
                del kernel["useful_share"]
            return {**self.parts, "kernels": kernels}
        energy = {"energy": self.energy.to_document()} if self.energy else {}
        layers = {"layers": [layer._asdict() for layer in self.layers]} if self.layers else {}
        counts = self.counts.to_document()
        return {**self.parts, "kernels": kernels, **layers, "counts": counts, **energy}
