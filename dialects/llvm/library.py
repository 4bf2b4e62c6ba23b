"""Functions of the C library that Neura has a body for, which `library.txt` holds.

The interpreter calls a body and the compiler inlines it, so each is stated once.
"""

from __future__ import annotations

import re
from functools import cache
from importlib.resources import files
from itertools import product

from xdsl.context import Context
from xdsl.ir import Operation

from .functions import FuncOp
from .types import outputs_of

_FLOATS = ("f16", "f32", "f64")
_TYPE_VARIABLES = {"$F": _FLOATS, "$T": ("i16", "i32", "i64", *_FLOATS, "!llvm.ptr")}
_TYPE_SUFFIXES = re.compile(r"(\.[ifp]\d+)+$")
"""An intrinsic's name ends in the types of its arguments."""


@cache
def _definitions() -> dict[str, list[str]]:
    """The text of each function, by name. Several may share a name, if their types differ."""
    found = dict[str, list[str]]()
    text = files(__package__).joinpath("library.txt").read_text(encoding="utf-8")
    for match in re.finditer(r"^llvm\.func @([\w|.]+)(\(.*?^})", text, re.MULTILINE | re.DOTALL):
        variable = next((each for each in _TYPE_VARIABLES if each in match[2]), "$")
        for name, type in product(match[1].split("|"), _TYPE_VARIABLES.get(variable, ("",))):
            definition = f"llvm.func @{name}{match[2]}".replace(variable, type)
            found.setdefault(name, []).append(definition)
    return found


@cache
def _overloads(name: str) -> list[FuncOp]:
    from ..parser import parse_module
    from . import LLVM

    ctx = Context()
    ctx.load_dialect(LLVM)
    modules = [parse_module(ctx, text, "<library>") for text in _definitions()[name]]
    return [op for module in modules for op in module.ops if isinstance(op, FuncOp)]


def library_function(name: str, call: Operation) -> FuncOp | None:
    """A new copy of the function `name`, if the library has it with the types of `call`.

    Its ops have the location of the call, so that an error in it points into the user's file.
    """
    name = _TYPE_SUFFIXES.sub("", name) if name.startswith("llvm.") and len(name) < 200 else name
    for function in _overloads(name) if name in _definitions() else ():
        type = function.function_type
        if (call.operand_types, call.result_types) == (type.inputs.data, outputs_of(type)):
            copy = function.clone()
            for op in copy.walk():
                op.location = call.location
            return copy
    return None
