"""The `llvm` dialect as MLIR 20 prints it, as far as loop kernels use it.

The types are xDSL's, and each op that xDSL has is a subclass of xDSL's, with MLIR's syntax and
properties. xDSL lacks `switch`, most intrinsics and the metadata of `mlir-translate --import-llvm`.

The names of `dialect.py` are loaded on first use. A graph that is only to be mapped needs no more
than `attributes.py`, and xDSL's llvm dialect would add a tenth to its start-up.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .dialect import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        value = getattr(import_module(f"{__name__}.dialect"), name)
        setattr(sys.modules[__name__], name, value)
        return value
