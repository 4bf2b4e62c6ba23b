"""Edits clang's unoptimized IR, so that the optimizer leaves whole what the user will run.

LLVM takes `static` and `inline` to mean that it sees every use. It then drops such a function, or
its constant arguments and unused result, and folds such a variable away. But Neura calls the
function from outside, and an input file sets and reads the variables. So they become external.

The text is clang's own, with one definition a line, and may be megabytes of the C++ library. It is
searched with patterns, and only what the optimizer leaves is parsed.
"""

from __future__ import annotations

import re
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from ..dialects.functions import demangle, named, outermost, reachable
from ..dialects.llvm.startup import in_order
from .llvm_ir.tokens import name_of

_SYMBOL = r'@(?:"[^"\n]*"|[-\w$.]+)'
_DEFINITION = re.compile(rf"^define ([^@\n]*)({_SYMBOL})([^\n]*)\n(.*?)^}}", re.M | re.DOTALL)
_VARIABLE = re.compile(rf"^({_SYMBOL}) = (.*)", re.M)
_DROPPABLE = r"(?:internal|linkonce_odr|linkonce|available_externally) "
_STATIC_VARIABLE = re.compile(
    rf"^(?!@_ZGV|@llvm\.)({_SYMBOL} = ){_DROPPABLE}(?=(?:[\w()]+ )*global )", re.M
)
_MADE_BY_CLANG = re.compile(r"_GLOBAL__|__cxx_|__clang_|__tls_|_ZT[HW]|_ZN.*\D[CD][012][EIB]")
"""Initializers, and the constructors and destructors of classes."""
_BENCH = re.compile(r"(init|initialize|setup|print|dump|check|verify)($|[_A-Z\d])")
"""A static function with such a name is part of the test bench, if another can be meant."""


class _Function(NamedTuple):
    linkage: str
    is_inline: bool
    debug_node: str | None
    body: str


class UnoptimizedIR:
    """The functions of one C or C++ file, before any has been inlined or dropped."""

    def __init__(self, text: str) -> None:
        self.text = text
        groups = dict(re.findall(r"^attributes (#\d+) = (.*)", text, re.M))
        self.functions: dict[str, _Function] = {}
        for prefix, symbol, rest, body in _DEFINITION.findall(text):
            attributes = " ".join(groups.get(group, "") for group in re.findall(r"#\d+", rest))
            linkage, node = re.match(_DROPPABLE, prefix), re.search(r"!dbg (!\d+)", rest)
            is_inline = bool(linkage) and (
                "internal" not in prefix or bool(re.search("inlinehint|alwaysinline", attributes))
            )
            self.functions[name_of(symbol)] = _Function(
                linkage[0] if linkage else "", is_inline, node and node[1], body
            )

    def meant(self, name: str | None) -> list[str]:
        """The function that `name` or the rules of `select_function` choose, or those that tie."""
        matches = named(self.functions, name or "kernel")
        return matches if matches or name else self._outermost()

    def _outermost(self) -> list[str]:
        """Headers are full of static and inline functions, so only the file's own can be meant.
        An inline one that nothing uses is the last resort before `main`."""
        bodies = {name: function.body for name, function in self.functions.items()}
        bodies |= {name_of(symbol): rest for symbol, rest in _VARIABLE.findall(self.text)}
        mentions = {n: list(map(name_of, re.findall(_SYMBOL, body))) for n, body in bodies.items()}
        own = self._own
        used = set(reachable([n for n in own if not self.functions[n].is_inline], mentions))
        at_start = set(reachable(["llvm.global_ctors", "llvm.global_dtors"], mentions))
        own = [name for name in own if name not in at_start or not self.functions[name].linkage]
        likely = [name for name in own if name in used and name != "main"]
        tied = outermost({name: reachable(mentions[name], mentions) for name in likely or own})
        others = [n for n in tied if not (self.functions[n].linkage and _BENCH.match(demangle(n)))]
        return others if len(others) == 1 else tied

    @cached_property
    def _own(self) -> list[str]:
        files = dict(re.findall(r'^(!\d+) = !DIFile\(filename: ("[^"]*")', self.text, re.M))
        homes = dict(
            re.findall(r"^(!\d+) = distinct !DISubprogram.* file: (!\d+)", self.text, re.M)
        )
        source = re.search(r'^source_filename = (".*")', self.text, re.M)

        def is_own(function: _Function) -> bool:
            home = files.get(homes.get(function.debug_node or "", ""))
            if not (function.linkage and home and source):
                return not function.is_inline
            return PurePath(name_of(home)).name == PurePath(name_of(source[1])).name

        return [n for n, f in self.functions.items() if is_own(f) and not _MADE_BY_CLANG.match(n)]

    def keeping(self, functions: list[str]) -> str:
        """The text in which these functions and all variables are external."""

        def made_external(match: re.Match[str]) -> str:
            if name_of(match[2]) in functions:
                return f"define {match[1]}"
            # C's `inline` counts on a body in another file, where clang leaves a call.
            is_only_body = "available_externally" in match[0] and name_of(match[2]) in self._own
            return f"define linkonce_odr {match[1]}" if is_only_body else match[0]

        text = re.sub(rf"(?m)^define {_DROPPABLE}([^@\n]*({_SYMBOL}))", made_external, self.text)
        text = _STATIC_VARIABLE.sub(r"\1", text)
        return re.sub(r"(?m)^@llvm\.global_ctors = .*", self._one_constructor_each, text)

    def _one_constructor_each(self, listed: re.Match[str]) -> str:
        """clang calls the initializers of all C++ variables from one function. Listed one by one,
        they are not inlined into it, and those of a test bench need not run.

        Each gets a priority of its own, as LLVM may reorder those that have the same.
        """
        entry = rf"({{ i32, [^{{}}]*}}) {{ i32 (\d+), (ptr|void \(\)\*) ({_SYMBOL}), ([^{{}}]*)}}"
        entries = re.findall(entry, listed[0])
        if not entries or f" [{len(entries)} x " not in listed[0]:
            return listed[0]
        symbols = list[str]()
        for symbol in in_order([(int(priority), symbol) for _, priority, _, symbol, _ in entries]):
            function = self.functions.get(name_of(symbol))
            is_list = function and name_of(symbol).startswith("_GLOBAL__")
            symbols += re.findall(_SYMBOL, function.body) if function and is_list else [symbol]
        type, _, pointer, _, _ = entries[0]
        data = "ptr" if pointer == "ptr" else "i8*"
        rows = (f"{type} {{ i32 {k}, {pointer} {s}, {data} null }}" for k, s in enumerate(symbols))
        return (
            f"@llvm.global_ctors = appending global [{len(symbols)} x {type}] [{', '.join(rows)}]"
        )
