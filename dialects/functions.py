"""One view of `func.func` and `llvm.func`, and the choice of the function to compile."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Mapping, Sequence

from xdsl.dialects import func
from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    IntegerAttr,
    ModuleOp,
    StringAttr,
    SymbolRefAttr,
)
from xdsl.ir import Attribute, Operation
from xdsl.rewriter import Rewriter

from ..support.errors import did_you_mean
from . import llvm
from .llvm.startup import in_order
from .location import error_at, locate

Function = func.FuncOp | llvm.FuncOp

ARGUMENT_NAME = "neura.name"
"""The argument attribute that holds the argument's name in the source."""
ENTRY = "neura.entry"
"""Marks the function to compile. The C front end sets it where inlining hides which calls which."""
RETURNS = "neura.returns"
"""The struct whose scalars, in order, are the function's results."""
BANK_OFFSET = "neura.bank_offset"
"""On an argument, a global or an allocation: its address modulo the period of the banks."""
_ANONYMOUS_NAMESPACE = "_GLOBAL__N_1"
_LEAVES_VARIABLES_ALONE = re.compile(
    r"__cxa_|__dso_|_Z((NK?)?S|[nd]|T[VI])|llvm\.|(f?printf|f?puts|putchar|fflush|atexit|stdout|stderr)$"
)
"""Functions of the C and C++ libraries, which write no variable that they are not given."""


def result_types(function: Function) -> list[Attribute]:
    """What a function gives. A lowered `llvm.func` keeps `!llvm.void` in its type."""
    if isinstance(function, llvm.FuncOp):
        return list(llvm.outputs_of(function.function_type))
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
    callee = op.callee if isinstance(op, func.CallOp | llvm.CallOp) else None
    return callee.root_reference.data if isinstance(callee, SymbolRefAttr) else None


def callees_of(function: Function) -> list[str]:
    return list(dict.fromkeys(name for op in function.walk() if (name := callee_of(op))))


def argument_attributes(function: Function, number: int) -> Mapping[str, Attribute]:
    return function.arg_attrs.data[number].data if function.arg_attrs else {}


def set_argument_attributes(function: Function, number: int, own: Mapping[str, Attribute]) -> None:
    listed = list(function.arg_attrs or [DictionaryAttr({})] * len(function.function_type.inputs))
    listed[number] = DictionaryAttr(own)
    function.properties["arg_attrs"] = ArrayAttr(listed)


def mark_argument(function: Function, number: int, key: str, value: Attribute) -> None:
    set_argument_attributes(function, number, {**argument_attributes(function, number), key: value})


def bank_offset(attributes: Mapping[str, Attribute]) -> int | None:
    """Where the compiler has placed the object that has these attributes, if it has."""
    found = attributes.get(BANK_OFFSET)
    return found.value.data if isinstance(found, IntegerAttr) else None


def argument_name(function: Function, number: int) -> str:
    """What to call an argument in a message."""
    name = argument_attributes(function, number).get(ARGUMENT_NAME)
    return name.data if isinstance(name, StringAttr) else f"argument {number}"


def by_value_types(function: Operation) -> dict[int, Attribute]:
    """By number, the pointer arguments for which the function gets its own copy of a value."""
    if not isinstance(function, Function) or not function.arg_attrs:
        return {}
    listed = enumerate(each.data.get("llvm.byval") for each in function.arg_attrs)
    return {number: type for number, type in listed if type is not None}


def check_call(call: Operation, callee: Function) -> None:
    """C allows a call before a function's prototype is known, and then converts no argument."""
    inputs = callee.function_type.inputs.data
    is_variadic = isinstance(callee, llvm.FuncOp) and callee.function_type.is_variadic
    given = call.operand_types[: len(inputs) if is_variadic else None]
    if (given, list(call.result_types)) != (inputs, result_types(callee)):
        name = demangle(callee.sym_name.data)
        raise error_at(call, f"this call does not match the arguments and result of '{name}'")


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
    return "::".join(part for part in parts if part != _ANONYMOUS_NAMESPACE) or symbol


def reachable(roots: Iterable[str], calls: Mapping[str, list[str]]) -> list[str]:
    """The roots and all that they call, directly or not."""
    found = dict.fromkeys(roots)
    pending = list(found)
    while pending:
        new = [name for name in calls.get(pending.pop(), []) if name not in found]
        found.update(dict.fromkeys(new))
        pending += new
    return list(found)


def mentions_in(module: ModuleOp) -> dict[str, list[str]]:
    """For each function with a body and each global with a value, the symbols that it names."""
    return {
        name.data: [
            attribute.root_reference.data
            for inner in op.walk()
            for attribute in (*inner.properties.values(), *inner.attributes.values())
            if isinstance(attribute, SymbolRefAttr)
        ]
        for op in module.ops
        if isinstance(name := op.properties.get("sym_name"), StringAttr)
        and not (isinstance(op, Function | llvm.GlobalOp) and op.is_declaration)
    }


def constructors_of(module: ModuleOp) -> list[str]:
    """The static constructors, in the order in which they run."""
    lists = (op for op in module.ops if isinstance(op, llvm.GlobalCtorsOp))
    return in_order([pair for op in lists for pair in op.functions])


def influencing(
    function: str,
    constructors: Sequence[str],
    mentions: Mapping[str, list[str]],
    variables: Container[str],
) -> list[str]:
    """Those of `constructors` that may change what `function` does.

    They share a variable with it, or with another such constructor, or they call code that is not
    in the file. The others, such as those of a test bench's streams and vectors, need not run.
    """
    used = {name for name in reachable([function], mentions) if name in variables}
    others = {name: reachable([name], mentions) for name in constructors}

    def has_influence(name: str) -> bool:
        return name in used or not (name in mentions or _LEAVES_VARIABLES_ALONE.match(name))

    while used and (found := [c for c, names in others.items() if any(map(has_influence, names))]):
        used.update(name for each in found for name in others.pop(each) if name in variables)
    return [name for name in constructors if name not in others]


def needed_constructors(module: ModuleOp, function: Function) -> list[str]:
    """The constructors to run before `function`, in order."""
    constructors = constructors_of(module)
    # Kernels name their globals in ways of their own, or only in their instruction files.
    if not constructors or any(op.name.startswith("neura.") for op in function.walk()):
        return constructors
    globals = (op for op in module.ops if isinstance(op, llvm.GlobalOp))
    variables = {op.symbol for op in globals if not (op.is_constant or op.is_declaration)}
    variables |= {
        name.data
        for op in module.ops
        if op.name == "memref.global" and isinstance(name := op.properties["sym_name"], StringAttr)
    }
    return influencing(function.sym_name.data, constructors, mentions_in(module), variables)


def drop_unused_functions(module: ModuleOp, function: Function) -> None:
    """Leaves `function`, the constructors that it needs, and all that these call."""
    constructors = needed_constructors(module, function)
    for op in list(module.ops):
        if isinstance(op, llvm.GlobalCtorsOp):
            kept = [pair for pair in op.functions if pair[1] in constructors]
            Rewriter.replace_op(op, [locate(op.of(kept), op)] if kept else [])
    if not any(op.name == "neura.call" for op in function.walk()):
        functions = functions_of(module)
        needed = reachable([function.sym_name.data, *constructors], _call_graph(functions))
        for name in functions.keys() - needed:
            Rewriter.erase_op(functions[name])


def _call_graph(functions: Mapping[str, Function]) -> dict[str, list[str]]:
    return {symbol: callees_of(function) for symbol, function in functions.items()}


def callable_functions(module: ModuleOp) -> dict[str, Function]:
    """The functions that a user may mean: not those that run at start-up or exit."""
    lists = (op for op in module.ops if isinstance(op, llvm.FunctionListOp))
    listed = {name for op in lists for _, name in op.functions}
    return {name: f for name, f in functions_of(module).items() if name not in listed}


def select_function(module: ModuleOp, name: str | None = None) -> Function:
    """The function named, else `kernel`, else the only one apart from `main` and its helpers."""
    functions = functions_of(module) if name else callable_functions(module)
    marked = (symbol for symbol, function in functions.items() if ENTRY in function.attributes)
    return functions[select_name(_call_graph(functions), name or next(marked, None), module)]


def has_entry(module: ModuleOp) -> bool:
    return any(ENTRY in op.attributes for op in module.ops)


def selected_functions(module: ModuleOp) -> list[Function]:
    """The function that is marked as the one to compile, else all."""
    functions = functions_of(module).values()
    return [f for f in functions if ENTRY in f.attributes] or list(functions)


def functions_to_compile(module: ModuleOp, name: str | None = None) -> list[Function]:
    """What a pass works on: the function named or marked, else `kernel`, else all but `main`."""
    if name or has_entry(module):
        return [select_function(module, name)]
    functions = callable_functions(module)
    chosen = named(functions, "kernel") or [symbol for symbol in functions if symbol != "main"]
    return [functions[symbol] for symbol in chosen or functions]


def outermost(calls: Mapping[str, list[str]]) -> list[str]:
    """The functions other than `main` that none but `main` calls. Failing any, `main`."""
    others = [symbol for symbol in calls if symbol != "main"] or list(calls)
    helpers = {callee for symbol in others for callee in calls[symbol] if callee != symbol}
    return [symbol for symbol in others if symbol not in helpers] or others


def select_name(calls: Mapping[str, list[str]], name: str | None, where: Operation) -> str:
    """`select_function` on a call graph, which maps each definition to its callees."""
    matches = named(calls, name or "kernel")
    if not matches and name:
        notes = did_you_mean(name, map(demangle, calls))
        raise error_at(where, f"there is no function named '{name}'", *notes)
    matches = matches or outermost(calls)
    if not matches:
        raise error_at(where, "the file defines no function")
    if len(matches) > 1:
        message = f"cannot tell which function is meant: {', '.join(matches)}"
        raise error_at(where, message, "choose one with --function")
    return matches[0]


def named(symbols: Iterable[str], name: str) -> list[str]:
    """The symbols that `name` stands for. It may be mangled, and may lack its namespaces."""
    names = {symbol: demangle(symbol) for symbol in symbols}
    wanted = demangle(name)
    return (
        [symbol for symbol in names if symbol == name]
        or [symbol for symbol, plain in names.items() if plain == wanted]
        or [symbol for symbol, plain in names.items() if plain.endswith(f"::{wanted}")]
    )
