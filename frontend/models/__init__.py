"""Reads ONNX, TOSA and PyTorch models, which torch-mlir lowers to linalg for us."""

from .importer import import_mlir, import_onnx

__all__ = ["import_mlir", "import_onnx"]
