"""Where the cycles of a simulation went."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..support.errors import Location

PARTS = ("array", "stalls", "host", "launch", "configuration")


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

    @property
    def useful_share(self) -> float:
        return self.useful_firings / self.firings if self.firings else 0.0

    def to_document(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "file": self.source and self.source.file,
            "line": self.source and self.source.line,
            "launches": self.launches,
            "cycles": self.cycles,
            "stalls": self.stalls,
            "useful_share": round(self.useful_share, 4),
        }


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

    @property
    def parts(self) -> dict[str, int]:
        return {part: getattr(self, part) for part in PARTS}

    def to_document(self) -> dict[str, Any]:
        return {**self.parts, "kernels": [kernel.to_document() for kernel in self.kernels]}
