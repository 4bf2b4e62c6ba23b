"""Reads any kind of source file into a module."""

from __future__ import annotations

import re
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from ..dialects.context import NeuraContext, array_of
from ..dialects.lexer import STRING
from ..dialects.parser import parse_program
from ..support.errors import Location, NeuraError
from ..support.files import read_mlir, read_text
from ..target.ops import OPS
from .options import SourceOptions

__all__ = [
    "SourceOptions",
    "is_c_or_cxx",
    "is_cxx",
    "is_mlir",
    "is_onnx",
    "load",
    "load_mlir",
    "needs_importer",
]

C_SUFFIXES = (".c",)
CXX_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".C")

_FRAMEWORKS = ("tosa", "torch", "tm_tensor", "stablehlo")
_FRAMEWORK_OP = rf'(?:[={{]|^)[ \t]*+"?(?:{"|".join(_FRAMEWORKS)})\.[\w.]++(?!"?\s*[=,}}])'
"""One of their ops. An attribute with such a name, which torch-mlir leaves in linalg, is none."""


def _suffix(path: Path) -> str:
    return path.suffix if path.suffix == ".C" else path.suffix.lower()  # to clang, .C is C++


def is_mlir(path: Path) -> bool:
    return _suffix(path) not in (".ll", ".bc", ".onnx", *C_SUFFIXES, *CXX_SUFFIXES)


def is_onnx(path: Path) -> bool:
    return _suffix(path) == ".onnx"


def is_c_or_cxx(path: Path) -> bool:
    return _suffix(path) in (*C_SUFFIXES, *CXX_SUFFIXES)


def is_cxx(path: Path) -> bool:
    return _suffix(path) in CXX_SUFFIXES


def _names_special_function(source: str, ctx: NeuraContext) -> bool:
    names = (unit.removeprefix("call-") for unit in array_of(ctx).units if unit.startswith("call-"))
    return any(name in source for name in names if name not in OPS)


def needs_importer(text: str) -> bool:
    """Whether MLIR text has ops of a framework's dialect, outside its strings and comments."""
    code = text.partition("\n{-#")[0]
    if not any(f"{name}." in code for name in _FRAMEWORKS):
        return False
    pieces = re.finditer(rf"({_FRAMEWORK_OP})|//[^\n]*|{STRING}", code, re.MULTILINE)
    return any(piece[1] for piece in pieces)


def load_mlir(ctx: NeuraContext, text: str, filename: str, function: str | None) -> ModuleOp:
    """A framework's ops go to the importer, unless they stand only where `function` never runs."""
    try:
        return parse_program(ctx, text, filename, function)
    except NeuraError:
        if not needs_importer(text):
            raise
    from .models import import_mlir

    return import_mlir(ctx, text, filename, function)


def load(ctx: NeuraContext, path: Path, options: SourceOptions | None = None) -> ModuleOp:
    """The verified module for C, C++, LLVM IR (`.ll`), ONNX or, with any other suffix, MLIR."""
    options = options or SourceOptions()
    if (suffix := _suffix(path)) == ".bc":
        message = "LLVM bitcode is not read, only LLVM IR text"
        raise NeuraError(message, Location(str(path)), ["llvm-dis turns bitcode into text"])
    if is_onnx(path):
        from .models import import_onnx

        return import_onnx(ctx, path, options.function)
    if is_mlir(path):
        return load_mlir(ctx, read_mlir(path), str(path), options.function)
    text = read_text(path)
    if suffix == ".ll":
        from .llvm_ir import import_llvm_ir

        return import_llvm_ir(text, str(path), options.function)
    from .c import import_c

    if _names_special_function(text, ctx):  # legalizing inlines the other calls
        options = options._replace(cflags=f"-fno-inline {options.cflags}")
    return import_c(path, options, is_cxx(path))
