"""Builds C or C++ source into a shared library with an entry that calls the function.

The code is clang's own output before any optimization, so it has passed through nothing of ours.
It is linked against no library: the process that loads it has the machine's C library already.
"""

from __future__ import annotations

import re
import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from ...dialects.functions import reachable
from ...frontend.clang import clang_command, unoptimized_ir
from ...frontend.load import is_cxx
from ...frontend.options import SourceOptions
from ...support.errors import Location, NeuraError

ENTRY, RESULT = "neura.call", "neura.result"

_NAME = r'@("[^"]*"|[-\w$.]+)'
_TYPE = r"(?:<?\{.*\}>?|\[.*\]|<[^>]*>|[^\s]+)\**"
_HIDING = r"(?:(?:internal|private|hidden|protected|linkonce_odr|available_externally) )*"


class Unavailable(Exception):
    """This machine cannot build or load native code. The text says why."""


class Library(NamedTuple):
    path: Path
    parameters: int
    globals: list[str]
    """Those asked for that the source has."""
    uses: list[str]
    """The symbols that the function reaches."""


def slot(number: int) -> str:
    """The global from which the entry takes an argument."""
    return f"neura.argument.{number}"


def build_library(
    path: Path, options: SourceOptions, variables: Mapping[str, int], folder: Path
) -> Library:
    """`options.function` is a symbol. `variables` gives the size of each global to export."""
    options = options._replace(cflags=f"{options.cflags} -fPIC")
    text, function = unoptimized_ir(path, options, is_cxx(path)).text, options.function or ""
    header = re.search(rf"^define (.*?){_symbol(function)}\((.*)$", text, re.MULTILINE)
    if header is None:
        raise NeuraError(f"clang gives no function '{function}' to run", Location(str(path)))
    found = [s for s in variables if re.search(rf"^{_symbol(s)} = ", text, re.MULTILINE)]
    parameters, uses = _parameters(header[2]), _reached(text, function)
    text = _linkable(text, {symbol: variables[symbol] for symbol in found})
    text += _entry(
        function, header[1], parameters, is_opaque=bool(re.search(r"\bptr\b[ ,)]", text))
    )
    exported = [ENTRY, RESULT, *map(slot, range(len(parameters))), *found]
    _compile(clang_command(options, Location(str(path)), is_cxx=False), text, exported, folder)
    return Library(folder / "source.so", len(parameters), found, uses)


def _symbol(name: str) -> str:
    return rf'@"?{re.escape(name)}"?'


def _parameters(rest_of_line: str) -> list[str]:
    """The type and attributes of each parameter, from the text after a function's `(`."""
    pieces, depth = [""], 0
    for token in re.findall(r'"[^"]*"|.', rest_of_line):
        depth += (token in "([{<") - (token in ")]}>")
        if depth < 0:
            break
        if token == "," and not depth:
            pieces.append("")
        else:
            pieces[-1] += token
    named = (piece.strip() for piece in pieces if piece.strip() not in ("", "..."))
    return [re.sub(r' %("[^"]*"|\S+)$', "", piece) for piece in named]


def _reached(text: str, function: str) -> list[str]:
    bodies = re.findall(r"^define .*?^}", text, re.MULTILINE | re.DOTALL)
    mentions = ([name.strip('"') for name in re.findall(_NAME, body)] for body in bodies)
    return reachable([function], {names[0]: names for names in mentions})


def _linkable(text: str, variables: Mapping[str, int]) -> str:
    """Makes the variables visible, and lets what is undefined be null until something calls it."""

    def variable(match: re.Match[str]) -> str:
        name, rest = match[1].strip('"'), match[2]
        if not rest.startswith("external "):
            return (
                f"@{match[1]} = {re.sub(_HIDING, '', rest, count=1)}"
                if name in variables
                else match[0]
            )
        if name in variables:
            return f"@{match[1]} = global [{variables[name]} x i8] zeroinitializer, align 64"
        return f"@{match[1]} = extern_weak {rest.removeprefix('external ')}"

    text = re.sub(rf"^{_NAME} = (.*)$", variable, text, flags=re.MULTILINE)
    text = re.sub(
        r"^define available_externally ", "define linkonce_odr ", text, flags=re.MULTILINE
    )
    declaration = r"^(declare (?:!dbg !\d+ )?)(?!.*(?:@llvm\.|extern_weak))"
    return re.sub(declaration, r"\1extern_weak ", text, flags=re.MULTILINE)


def _entry(function: str, prefix: str, parameters: list[str], is_opaque: bool) -> str:
    """A function of no arguments, so that the caller needs to know nothing of the ABI."""

    def place(type: str, name: str) -> str:
        lines.insert(0, f"@{name} = global {type} zeroinitializer")
        return f"{'ptr' if is_opaque else type + '*'} @{name}"

    lines = [f"define void @{ENTRY}() {{"]
    for number, parameter in enumerate(parameters):
        type = re.findall(_TYPE, parameter)[0]
        source = place(type, slot(number))
        lines.append(f"%a{number} = load {type}, {source}")
    result = re.findall(_TYPE, prefix)[-1]
    call = (
        f'call {result} @"{function}"({", ".join(f"{p} %a{k}" for k, p in enumerate(parameters))})'
    )
    target = place("i8" if result == "void" else result, RESULT)
    lines += [call] if result == "void" else [f"%r = {call}", f"store {result} %r, {target}"]
    return "\n".join(["", *lines, "ret void", "}", ""])


def _compile(clang: list[str], text: str, exported: Collection[str], folder: Path) -> None:
    source, code, script = folder / "source.ll", folder / "source.o", folder / "exports"
    source.write_text(text, encoding="utf-8")
    names = "".join(f'"{name}"; ' for name in exported)
    script.write_text(f"{{ global: {names}local: *; }};", encoding="utf-8")
    sections = ("-ffunction-sections", "-fdata-sections")
    _run(*clang, "-w", "-O0", "-fPIC", *sections, "-c", "-x", "ir", source, "-o", code)
    # Dropping unused sections takes a test bench away, and with it what only that refers to.
    flags = ["-Bsymbolic", "--gc-sections", f"--version-script={script}"]
    try:  # the bundled clang comes with a linker
        linker = [clang_command(SourceOptions(), Location(""), False)[0], "ld.lld", *flags]
    except NeuraError:
        linker = [clang[0], "-nostdlib", *(word for flag in flags for word in ("-Xlinker", flag))]
    _run(*linker, "-shared", code, "-o", folder / "source.so")


def _run(*command: str | Path) -> None:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        raise Unavailable(f"cannot run '{command[0]}': {error.strerror}") from None
    if done.returncode:
        causes = [line.partition("error: ")[2] for line in done.stderr.splitlines()]
        raise Unavailable(
            f"it cannot be built: {next(filter(None, causes), 'the compiler failed')}"
        )
