"""Which engine runs a kernel: Python, which starts at once, or native code, which is compiled."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

from ..support.errors import NeuraError, did_you_mean
from ..support.wording import how_to_install
from ..target.instructions.model import MOVES, Configuration
from ..target.instructions.wiring import Wiring
from ..target.ops import BUILT_IN

if TYPE_CHECKING:
    from .circuit import Circuit

EngineName: TypeAlias = Literal["python", "native"]

_OLDEST_LLVMLITE = 0, 45
_LAPS_TO_COMPILE = 500
"""Compiling a lap takes as long as Python takes to run about this many."""
_STATEMENTS_TO_START = 300_000
"""Python runs about this many in the time that it takes to load LLVM."""


@cache
def has_native() -> bool:
    """An older llvmlite, which Numba may have brought, does not know the IR that we write."""
    try:
        from llvmlite import __version__
    except ImportError:
        return False
    release = tuple(map(int, re.findall(r"\d+", __version__)[:2]))
    return release >= _OLDEST_LLVMLITE and sys.byteorder == "little"


def _plugin_ops(config: Configuration) -> set[str]:
    return {action.name for action in config.actions} - BUILT_IN - set(MOVES)


def suits_native(config: Configuration) -> bool:
    """A plugin's op may be any Python code, which only the Python engine is sure to run rightly."""
    return has_native() and not _plugin_ops(config)


def check_engine(engine: str | None, kernels: Mapping[str, Wiring], is_traced: bool) -> None:
    """Refuses an engine that has been asked for and cannot take the run."""
    if engine not in (None, *(names := get_args(EngineName))):
        raise NeuraError(f"there is no engine '{engine}'", None, did_you_mean(str(engine), names))
    if engine != "native":
        return
    if not has_native():
        message = "the native engine needs llvmlite 0.45 or later"
        raise NeuraError(message, None, [how_to_install("fast")])
    if is_traced:
        raise NeuraError("only the Python engine writes a trace")
    for name, wiring in kernels.items():
        if ops := _plugin_ops(wiring.config):
            raise NeuraError(
                f"the kernel '{name}' has the plugin's op '{min(ops)}', "
                "which only the Python engine runs"
            )


def laps_to_repay(circuit: Circuit) -> int:
    """The laps that a kernel has to run for native code to be the quicker way."""
    is_started = f"{__package__}.native.engine" in sys.modules
    return _LAPS_TO_COMPILE + (0 if is_started else _STATEMENTS_TO_START // len(circuit.statements))
