"""Other people's arrays and simulators, for which `neura export` compiles."""

from __future__ import annotations

from ...support.errors import NeuraError, suggestions
from .profile import Profile
from .zeonica import ZEONICA

PROFILES: dict[str, Profile] = {ZEONICA.name: ZEONICA}
"""By the name that --to takes. A plugin may add to it."""


def profile_named(name: str) -> Profile:
    if name not in PROFILES:
        raise NeuraError(f"there is no target '{name}'", None, suggestions(name, PROFILES))
    return PROFILES[name]
