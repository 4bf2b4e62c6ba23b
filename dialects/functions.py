"""One view of `func.func` and `llvm.func`, and the choice of the function to compile."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Attribute, Operation

from neura.dialects import llvm
from neura.dialects.location import error_at
from neura.support.errors import did_you_mean

Function = func.FuncOp | llvm.FuncOp

ARGUMENT_NAME = "neura.name"
"""The argument attribute that holds the argument's name in the source."""


def result_types(function: Function) -> list[Attribute]:
    """What a function gives. A lowered `llvm.func` keeps `!llvm.void` in its type."""
    outputs = function.function_type.outputs.data
    return [type for type in outputs if not isinstance(type, llvm.LLVMVoidType)]


def functions_of(module: ModuleOp) -> dict[str, Function]:
    """The functions that have a body, by name."""
    return {
        op.sym_name.data: op
        for op in module.ops
        if isinstance(op, Function) and not op.is_declaration
    }


def callee_of(op: Operation) -> str | None:
    """The function that `op` calls by name, if it is such a call."""
    if isinstance(op, func.CallOp):
        return op.callee.root_reference.data
    return op.callee if isinstance(op, llvm.CallOp) else None


def callees_of(function: Function) -> list[str]:
    return list(dict.fromkeys(name for op in function.walk() if (name := callee_of(op))))


def argument_attributes(function: Function, number: int) -> Mapping[str, Attribute]:
    return function.arg_attrs.data[number].data if function.arg_attrs else {}


def argument_name(function: Function, number: int) -> str:
    """What to call an argument in a message."""
    name = argument_attributes(function, number).get(ARGUMENT_NAME)
    return name.data if isinstance(name, StringAttr) else f"argument {number}"


def demangle(symbol: str) -> str:
    """The qualified name in a C++ symbol: `_ZN3dsp6kernelEPi` gives `dsp::kernel`."""
    start = re.match(r"_Z(N[rVKRO]*)?", symbol)
    if start is None:
        return symbol
    parts, position = list[str](), start.end()
    while (length := re.compile(r"L?(\d{1,4})").match(symbol, position)) and (
        start[1] or not parts
    ):
        position = length.end() + int(length[1])
        parts.append(symbol[length.end() : position])
    return "::".join(parts) or symbol


def reachable(roots: Iterable[str], calls: Mapping[str, list[str]]) -> list[str]:
    """The roots and all that they call, directly or not."""
    found = dict.fromkeys(roots)
    pending = list(found)
    while pending:
        new = [name for name in calls.get(pending.pop(), []) if name not in found]
        found.update(dict.fromkeys(new))
        pending += new
    return list(found)


def select_function(module: ModuleOp, name: str | None = None) -> Function:
    """The function named, else `kernel`, else the only one apart from `main` and its helpers."""
    functions = functions_of(module)
    calls = {symbol: callees_of(function) for symbol, function in functions.items()}
    return functions[select_name(calls, name, module)]


def functions_to_compile(module: ModuleOp, name: str | None = None) -> list[Function]:
    """What a pass works on: the function named, else `kernel`, else all but `main`."""
    functions = functions_of(module)
    if name:
        return [select_function(module, name)]
    chosen = _matches(functions, "kernel") or [symbol for symbol in functions if symbol != "main"]
    return [functions[symbol] for symbol in chosen or functions]


def select_name(calls: Mapping[str, list[str]], name: str | None, where: Operation) -> str:
    """`select_function` on a call graph, which maps each definition to its callees."""
    matches = _matches(calls, name or "kernel")
    if not matches and name:
        notes = did_you_mean(name, map(demangle, calls))
        raise error_at(where, f"there is no function named '{name}'", *notes)
    if not matches:
        others = [symbol for symbol in calls if symbol != "main"] or list(calls)
        helpers = {callee for symbol in others for callee in calls[symbol] if callee != symbol}
        matches = [symbol for symbol in others if symbol not in helpers] or others
    if not matches:
        raise error_at(where, "the file defines no function")
    if len(matches) > 1:
        message = f"cannot tell which function is meant: {', '.join(matches)}"
        raise error_at(where, message, "choose one with --function")
    return matches[0]


def _matches(symbols: Iterable[str], name: str) -> list[str]:
    names = {symbol: demangle(symbol) for symbol in symbols}
    wanted = demangle(name)
    return (
        [symbol for symbol in names if symbol == name]
        or [symbol for symbol, plain in names.items() if plain == wanted]
        or [symbol for symbol, plain in names.items() if plain.endswith(f"::{wanted}")]
    )
