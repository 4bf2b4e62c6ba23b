"""Reads C, C++, LLVM IR and MLIR into a module."""
