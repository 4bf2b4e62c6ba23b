"""What `neura export` runs, after the stage `source` of `neura compile`.

The target has no host, so the whole function becomes one graph. The driver gives the options
that depend on the input to --bind-arguments and --flatten-memory.
"""

from __future__ import annotations

from ...target.export.profile import Profile
from ..registry import flag_name
from .stages import STAGES

# Nothing is hoisted out of a loop: in one graph every op fires in every round anyway.
_CLEANUP = ["canonicalize", "cse", "affine-scalrep", "cse"]

FLAGS_TO_LOOPS = [
    "bind-arguments",
    "reroll-loops",
    "raise-to-affine",
    "narrow-floats",
    "widen-halves",
    "expand-math",
    "raise-scf-to-affine",
    *_CLEANUP,
    "convert-if-to-select",
    *_CLEANUP,
]
"""To structured loops, in which the input's scalars are constants."""


def flags_to_graph(profile: Profile, unroll: int = 1) -> list[str]:
    """From there to a graph of 32-bit words, which still takes the source's arguments."""
    unrolling = [f"affine-loop-unroll=unroll-factor={unroll}", *_CLEANUP, "reassociate"]
    flags, shared = unrolling if unroll > 1 else [], STAGES["dataflow"]
    # What is left out of that stage needs a host, or ops that are fused.
    for flag in shared[shared.index("assign-accelerator") : shared.index("fuse-ops")]:
        if flag_name(flag) == "transform-ctrl-to-data-flow":
            flag += f",exclusive-phis={profile.exclusive_phis}"
        flags.append(flag)
        if flag == "lower-memref-to-neura":
            flags.append("bind-arguments")  # again, for the sizes of memrefs
    return flags


def flags_to_target(profile: Profile) -> list[str]:
    """From there to a graph that the target can run."""
    return [
        "flatten-memory",
        "promote-integers",
        "simplify-data-flow",
        f"legalize-opcodes=target={profile.name}",
        *["make-order-physical"] * profile.is_elastic,
    ]
