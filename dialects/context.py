"""The context that IR is read and transformed in: the dialects, and the array to compile for."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.ir import Attribute, Dialect

from ..support.plugins import load_plugins

if TYPE_CHECKING:
    from ..target.array import Array


def _load(module: str, name: str) -> Dialect:
    found = getattr(import_module(module), name)
    dialect: Dialect = found if isinstance(found, Dialect) else found()
    return dialect


DIALECTS: dict[str, Callable[[], Dialect]] = {
    name: partial(_load, *place.split(":"))
    for name, place in {
        "affine": "neura.dialects.stock.affine:Affine",
        "arith": "neura.dialects.stock.arith:Arith",
        "builtin": "xdsl.dialects.builtin:Builtin",
        "cf": "xdsl.dialects.cf:Cf",
        "dlti": "neura.dialects.stock.dlti:DLTI",
        "func": "neura.dialects.stock.func:Func",
        "index": "neura.dialects.stock.index:Index",
        "linalg": "neura.dialects.stock.linalg:Linalg",
        "llvm": "neura.dialects.llvm:LLVM",
        "math": "xdsl.dialects.math:Math",
        "memref": "neura.dialects.stock.memref:MemRef",
        "ml_program": "neura.dialects.stock.ml_program:MlProgram",
        "neura": "neura.dialects.neura:make_dialect",
        "scf": "neura.dialects.stock.scf:Scf",
        "taskflow": "neura.dialects.taskflow:Taskflow",
        "tensor": "neura.dialects.stock.tensor:Tensor",
        "ub": "neura.dialects.stock.ub:UB",
    }.items()
}
"""Each dialect is imported when an input first names it."""
BUILT_IN_DIALECTS = frozenset(DIALECTS)


def register_dialect(dialect: Dialect) -> Dialect:
    """Adds a dialect to every context made from now on. Its name must be new."""
    if dialect.name in DIALECTS:
        raise ValueError(f"the dialect '{dialect.name}' is already defined")
    DIALECTS[dialect.name] = lambda: dialect
    return dialect


@dataclass
class NeuraContext(Context):
    array_spec: Path | None = None
    latency_spec: Path | None = None
    array: Array | None = None
    """Read from `array_spec` when first needed; see `array_of`."""

    def get_optional_attr(self, name: str) -> type[Attribute] | None:
        return _without_llvm_ops(name) or super().get_optional_attr(name)

    def get_optional_type(self, name: str) -> Any:
        return _without_llvm_ops(name) or super().get_optional_type(name)


def _without_llvm_ops(name: str) -> type[Attribute] | None:
    """Reads `!llvm.ptr` and a function's attributes without loading all of the llvm dialect."""
    if not name.startswith("llvm.") or "xdsl.dialects.llvm" in sys.modules:
        return None
    from .llvm.attributes import BY_NAME

    return BY_NAME.get(name)


def make_context(array_spec: Path | None = None, latency_spec: Path | None = None) -> NeuraContext:
    load_plugins()
    ctx = NeuraContext(array_spec=array_spec, latency_spec=latency_spec)
    for name, load in DIALECTS.items():
        ctx.register_dialect(name, load)
    ctx.load_registered_dialect("builtin")
    if "xdsl.dialects.llvm" in sys.modules:  # so that the ops which a plugin builds are ours
        ctx.load_registered_dialect("llvm")
    return ctx


def add_xdsl_dialects(ctx: Context, only: str | None = None) -> None:
    """Lets `ctx` read the dialects of xDSL that it lacks, unless it takes unknown ops as they are.

    Passes can transform their ops, but nothing here can run or compile them.
    """
    known = {*ctx.registered_dialect_names, "test"}  # which is only for xDSL's own tests
    for name, load in get_all_dialects().items():
        if name not in known and only in (None, name) and not ctx.allow_unregistered:
            ctx.register_dialect(name, load)


def array_of(ctx: Context) -> Array:
    """The array that passes compile for."""
    from ..target.architecture import load_array

    if not isinstance(ctx, NeuraContext):
        return load_array()
    if ctx.array is None:
        ctx.array = load_array(ctx.array_spec)
    return ctx.array


def with_array(ctx: Context, array: Array) -> Context:
    """A context with the same dialects, for a part of the grid."""
    assert isinstance(ctx, NeuraContext) or array == array_of(ctx)
    return replace(ctx, array=array) if isinstance(ctx, NeuraContext) else ctx
