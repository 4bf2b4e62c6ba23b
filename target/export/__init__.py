"""Other people's arrays and simulators, for which `neura export` compiles."""

from __future__ import annotations

from ...support.errors import NeuraError, did_you_mean
from .profile import Profile
from .zeonica import ZEONICA

PROFILES: dict[str, Profile] = {ZEONICA.name: ZEONICA}
"""By the name that --to takes. A plugin may add to it."""


def profile_named(name: str) -> Profile:
    if name not in PROFILES:
        notes = did_you_mean(name, PROFILES) or [f"the targets are: {', '.join(PROFILES)}"]
        raise NeuraError(f"there is no target '{name}'", None, notes)
    return PROFILES[name]
