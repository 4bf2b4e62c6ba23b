"""Reads C and C++ into a module, by way of clang and LLVM IR."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp, UnitAttr

from ..dialects.functions import (
    ENTRY,
    callee_of,
    check_call,
    functions_of,
    mentions_in,
    needed_constructors,
    reachable,
    select_function,
)
from ..support.errors import NeuraError
from .clang import optimize, unoptimized_ir
from .llvm_ir import import_llvm_ir
from .options import SourceOptions


def import_c(path: Path, options: SourceOptions, is_cxx: bool) -> ModuleOp:
    text, symbol, has_unchecked_calls = unoptimized_ir(path, options, is_cxx)
    if has_unchecked_calls and symbol:
        _check_calls(import_llvm_ir(text, str(path), symbol, is_generated=True), symbol)
    text = optimize(text, path, options)
    module = import_llvm_ir(text, str(path), symbol or options.function, is_generated=True)
    if symbol and not options.function:
        _mark_as_meant(module, symbol)
    return module


def _check_calls(unoptimized: ModuleOp, symbol: str) -> None:
    """A call with the wrong arguments is undefined, and the optimizer would hide it."""
    functions = functions_of(unoptimized)
    first = needed_constructors(unoptimized, functions[symbol])
    for name in reachable([symbol, *first], mentions_in(unoptimized)):
        for op in functions[name].walk() if name in functions else ():
            if callee := functions.get(callee_of(op) or ""):
                check_call(op, callee)


def _mark_as_meant(module: ModuleOp, symbol: str) -> None:
    """Once a helper is inlined nothing calls it, and it would look as likely as its caller."""
    with suppress(NeuraError):
        if select_function(module).sym_name.data == symbol:
            return
    functions_of(module)[symbol].attributes[ENTRY] = UnitAttr()
