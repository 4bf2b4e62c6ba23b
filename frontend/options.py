"""What the user may say about how a source is read."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class SourceOptions(NamedTuple):
    """How to read C, C++ and LLVM IR."""

    function: str | None = None
    """The function of interest. What cannot be imported matters only if this one needs it."""
    clang: str | None = None
    includes: Sequence[str | Path] = ()
    defines: Sequence[str] = ()
    cflags: str = ""
