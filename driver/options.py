"""What a user can ask of `neura compile`."""

from __future__ import annotations

from dataclasses import dataclass

from neura.support.errors import NeuraError


@dataclass(frozen=True)
class CompileOptions:
    optimize: bool = True
    """False maps the whole function as one kernel, with no loop transforms (`-O0`)."""
    unroll: int | None = None
    """The factor for every innermost counted loop, in place of the cost model's choice."""
    fast_math: bool = False
    """Whether float reductions may be reassociated."""
    typical_size: int | None = None
    """What the cost model takes a size to be that only a run can tell."""
    effort: str = "default"
    seed: int = 0

    def __post_init__(self) -> None:
        if self.unroll is not None and self.unroll < 1:
            raise NeuraError(f"an unroll factor is 1 or more, not {self.unroll}")
        if self.typical_size is not None and not 1 <= self.typical_size < 2**31:
            raise NeuraError(f"a typical size is from 1 to {2**31 - 1}, not {self.typical_size}")
        if self.effort not in ("low", "default", "high"):
            raise NeuraError(f"the effort is low, default or high, not '{self.effort}'")
