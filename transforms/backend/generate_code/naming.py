"""Gives kernels names that are distinct, and safe as file names on any system."""

from __future__ import annotations

import re

from xdsl.ir import Operation

from ....dialects.nesting import ancestors
from ....dialects.neura import string_attribute

KERNEL_NAME = re.compile(r"[A-Za-z0-9_]{1,100}")


class KernelNames:
    """Hands out each name once."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def take(self, unit: Operation) -> str:
        """Its `kernel_name`, else the name of the nearest task or function; numbered if taken."""
        name = stem = re.sub(r"[^A-Za-z0-9_]", "_", _stated_name(unit))[:80]
        while name.lower() in self._uses:
            self._uses[stem.lower()] += 1
            name = f"{stem}_{self._uses[stem.lower()]}"
        self._uses[name.lower()] = 0
        return name


def _stated_name(unit: Operation) -> str:
    for op in (unit, *ancestors(unit)):
        for key in ("kernel_name", "task_name", "sym_name"):
            if name := string_attribute(op, key):
                return name
    return "kernel"
