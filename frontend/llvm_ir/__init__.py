"""Imports LLVM IR text, as clang 14 to 22 print it, into the `llvm` dialect."""

from .module import import_llvm_ir

__all__ = ["import_llvm_ir"]
