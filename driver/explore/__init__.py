"""Sweeps kernels against array parameters."""
