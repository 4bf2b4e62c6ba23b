"""Compares the outcomes of two runs."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

from .data import Outcome

ROUNDING_TOLERANCE = 1e-4
"""For runs whose floats may differ by reassociation, or by how a math function is computed."""


def difference(got: Outcome, wanted: Outcome, tolerance: float = 0.0) -> str | None:
    """The first place where two outcomes differ, in words. Cycles are not compared.

    Floats must be equal, signs of zero included, unless a relative `tolerance` is given.
    A tenth of that is allowed as an absolute error. All NaNs are equal.
    """
    parts = [("results", got.results, wanted.results)]
    pairs = zip(got.args, wanted.args, strict=True)
    parts += [(f"argument {k}", *pair) for k, pair in enumerate(pairs)]
    for name in sorted(got.globals.keys() | wanted.globals.keys()):
        if name in got.globals and name in wanted.globals:
            parts.append((f"global {name}", got.globals[name], wanted.globals[name]))
        elif name not in got.unchanged | wanted.unchanged:
            how = "changes, and should not" if name in got.globals else "is not written"
            return f"global {name} {how}"
    return next((found for part in parts for found in _differences(*part, tolerance)), None)


def _differences(what: str, got: Any, wanted: Any, tolerance: float) -> Iterator[str]:
    if isinstance(got, Mapping) and isinstance(wanted, Mapping):
        yield from _differences(what, got.get("data"), wanted.get("data"), tolerance)
    elif hasattr(got, "dtype") and hasattr(wanted, "dtype") and got.shape == wanted.shape:
        bits = f"u{got.itemsize}"
        for k in (got.view(bits) != wanted.view(bits)).nonzero()[0]:
            yield from _differences(f"{what}[{k}]", got[k].item(), wanted[k].item(), tolerance)
    elif hasattr(got, "__len__") and hasattr(wanted, "__len__"):
        if len(got) != len(wanted):
            yield f"{what} has {len(got)} values, not {len(wanted)}"
        for k, pair in enumerate(zip(got, wanted, strict=False)):
            yield from _differences(f"{what}[{k}]", *pair, tolerance)
    elif not _same(got, wanted, tolerance):
        yield f"{what} is {got}, not {wanted}"


def _same(got: Any, wanted: Any, tolerance: float) -> bool:
    if not isinstance(got, float) or not isinstance(wanted, float):
        return bool(got == wanted)
    if repr(got) == repr(wanted):
        return True
    return tolerance > 0 and math.isclose(got, wanted, rel_tol=tolerance, abs_tol=tolerance / 10)
