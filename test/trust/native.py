"""Runs a generated kernel on this machine: unoptimized, and through none of our code."""

from __future__ import annotations

import ctypes
import subprocess
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numpy as np
import ziglang

from neura.execution.data import Outcome

_TYPES = {"i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "f32": "f4", "f64": "f8"}


def native_outcomes(c_text: str, inputs: list[list[Any]]) -> list[Outcome]:
    """What `unsigned kernel(int, int, pointers...)` gives on each list of arguments."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    clang = [str(Path(ziglang.__file__).with_name("zig")), "clang", "-target"]
    flags = ["-O0", "-w", "-fPIC", "-ffp-contract=off", "-fno-stack-protector"]
    command = [*clang, llvm.get_process_triple(), *flags, "-c", "-x", "c", "-", "-o", "-"]
    code = subprocess.run(command, input=c_text.encode(), stdout=subprocess.PIPE, check=True).stdout
    return [_run(code, args) for args in inputs]


def _run(code: bytes, args: list[Any]) -> Outcome:
    """Each run loads the code anew, so that globals start afresh."""
    machine = llvm.Target.from_default_triple().create_target_machine()
    with llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine) as engine:
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        arrays: dict[int, np.ndarray[Any, Any]] = {}
        for k, arg in enumerate(args[2:], 2):
            is_view = "view_of" in arg
            arrays[k] = (
                arrays[arg["view_of"]][arg["offset"] :]
                if is_view
                else np.array(arg["data"], _TYPES[arg["type"]])
            )
        signature = ctypes.CFUNCTYPE(*[ctypes.c_int] * 3, *[ctypes.c_void_p] * len(arrays))
        kernel = signature(engine.get_function_address("kernel"))
        result = kernel(*args[:2], *(array.ctypes.data for array in arrays.values()))
    after = [
        arg | {"data": arrays[k].tolist()} if k in arrays and "data" in arg else arg
        for k, arg in enumerate(args)
    ]
    return Outcome([result], after)
