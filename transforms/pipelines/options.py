"""What a user can ask of `neura compile`. Each option goes to the passes that have its field."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from ...support.errors import NeuraError


class Searched(StrEnum):
    """The transforms that --tune-loops tries on single loops, unless they are skipped."""

    UNROLL = "affine-loop-unroll"
    JAM = "affine-loop-unroll-jam"
    INTERCHANGE = "affine-loop-interchange"
    BLOCK = "affine-loop-block"
    DISTRIBUTE = "affine-loop-distribute"
    RELOAD = "reload-carried-values"
    CARRY = "carry-stored-values"


@dataclass(frozen=True)
class TrialOptions:
    """Of a pass that tries alternatives. They say how the later passes will run."""

    unroll: int | None = None
    """The factor for every innermost counted loop, in place of the cost model's choice."""
    fast_math: bool = False
    """Let float reductions be reassociated."""
    mapping_strategy: str = ""
    """As for --map-to-accelerator."""
    effort: str = "default"
    """The mapper's effort: low, default or high."""
    seed: int = 0
    """The mapper's seed."""
    skip: tuple[str, ...] = ()
    """The passes to leave out."""

    def __post_init__(self) -> None:
        if self.unroll is not None and self.unroll < 1:
            raise NeuraError(f"an unroll factor is 1 or more, not {self.unroll}")
        if self.effort not in ("low", "default", "high"):
            raise NeuraError(f"the effort is low, default or high, not '{self.effort}'")
        object.__setattr__(self, "skip", tuple(self.skip))

    @property
    def trial_options(self) -> TrialOptions:
        """These fields alone, without those of a subclass."""
        return TrialOptions(*(getattr(self, name) for name in TrialOptions.__dataclass_fields__))


@dataclass(frozen=True)
class CompileOptions(TrialOptions):
    optimize: bool = True
    """False maps the whole function as one kernel, with no loop transforms (`-O0`)."""
    typical_size: int | None = None
    """What the cost model takes a size to be that only a run can tell."""
    assume_no_overlap: bool = False
    """Take every pointer argument to be `restrict`."""
    stop_after: str | None = None
    """The last stage to run."""
