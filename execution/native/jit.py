"""Compiles LLVM IR for this machine, in memory."""

from __future__ import annotations

from functools import cache
from typing import Any

from llvmlite import binding


@cache
def _host() -> tuple[Any, dict[str, str]]:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(binding.get_process_triple())
    features = binding.get_host_cpu_features().flatten()
    return target, {"cpu": binding.get_host_cpu_name(), "features": features}


class Library:
    """The machine code of one module, which lasts as long as this does."""

    def __init__(self, text: str, optimizes: bool = False) -> None:
        """A kernel compiles seven times as fast if it is not optimized, and runs nearly as fast."""
        target, processor = _host()
        machine = target.create_target_machine(**processor, opt=2 if optimizes else 0, jit=True)
        self._engine = binding.create_mcjit_compiler(binding.parse_assembly(text), machine)
        self._engine.finalize_object()

    def address_of(self, function: str) -> int:
        return int(self._engine.get_function_address(function))
