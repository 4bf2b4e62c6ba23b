"""Reads any kind of source file into a module."""

from __future__ import annotations

from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from ..dialects.context import NeuraContext, array_of
from ..dialects.parser import parse_program
from ..support.errors import Location, NeuraError
from ..support.files import read_text
from ..target.ops import OPS
from .options import SourceOptions

__all__ = ["SourceOptions", "is_c_or_cxx", "is_cxx", "is_mlir", "load"]

C_SUFFIXES = (".c",)
CXX_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".C")


def _suffix(path: Path) -> str:
    return path.suffix if path.suffix == ".C" else path.suffix.lower()  # to clang, .C is C++


def is_mlir(path: Path) -> bool:
    return _suffix(path) not in (".ll", ".bc", *C_SUFFIXES, *CXX_SUFFIXES)


def is_c_or_cxx(path: Path) -> bool:
    return _suffix(path) in (*C_SUFFIXES, *CXX_SUFFIXES)


def is_cxx(path: Path) -> bool:
    return _suffix(path) in CXX_SUFFIXES


def _names_special_function(source: str, ctx: NeuraContext) -> bool:
    names = (unit.removeprefix("call-") for unit in array_of(ctx).units if unit.startswith("call-"))
    return any(name in source for name in names if name not in OPS)


def load(ctx: NeuraContext, path: Path, options: SourceOptions | None = None) -> ModuleOp:
    """The verified module for C, C++, LLVM IR text (`.ll`) or, with any other suffix, MLIR."""
    options = options or SourceOptions()
    if (suffix := _suffix(path)) == ".bc":
        message = "LLVM bitcode is not read, only LLVM IR text"
        raise NeuraError(message, Location(str(path)), ["llvm-dis turns bitcode into text"])
    text = read_text(path)
    if is_mlir(path):
        return parse_program(ctx, text, str(path), options.function)
    if suffix == ".ll":
        from .llvm_ir import import_llvm_ir

        return import_llvm_ir(text, str(path), options.function)
    from .c import import_c

    if _names_special_function(text, ctx):  # legalizing inlines the other calls
        options = options._replace(cflags=f"-fno-inline {options.cflags}")
    return import_c(path, options, is_cxx(path))
