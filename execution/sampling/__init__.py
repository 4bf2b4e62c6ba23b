"""Makes up input for a function, for runs that compare it with its compiled form."""

from __future__ import annotations

from typing import Any

from xdsl.dialects.builtin import ModuleOp

from ...dialects.functions import select_function
from ..data import Input, is_buffer
from .sampler import Sampler


def sample_input(module: ModuleOp, function: str | None = None, seed: int = 0) -> Input:
    """Input, as in a file, on which the function runs to its end. A seed always gives the same."""
    input = next(Sampler(module, select_function(module, function), seed).first_samples()).input
    return Input(list(map(_listed, input.args)), {k: _listed(v) for k, v in input.globals.items()})


def _listed(value: Any) -> Any:
    if is_buffer(value) and "data" in value:
        return {**value, "data": value["data"].tolist()}
    return value
