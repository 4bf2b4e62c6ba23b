"""What a generated program should give: its C text, built without optimization and run here.

Of Neura it uses only the command line of the bundled clang, so no fault can be on both sides.
"""

from __future__ import annotations

import ctypes
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from math_reference import true_value, ulps

from neura.frontend.clang import clang_command
from neura.frontend.options import SourceOptions
from neura.support.errors import Location
from trust.programs import Program

_GLOBAL_ARRAY = re.compile(
    r"^(?!static const|\s|.*kernel).*?(\w+)\[\d+\](?: = .*)?;$", re.MULTILINE
)
_ASSERT_H = """const char *failed;
#define assert(test) if (!(test)) { failed = #test; return 0; }
"""
_ENTRY = """
const char *failed;
unsigned entry(int n, int m, void *a, void *b, void *c) { return kernel(n, m, a, b, c); }
"""


class Expected(NamedTuple):
    failed_check: str | None
    """The message of the assertion that stops the run, if one does."""
    result: int
    buffers: dict[int, Any]
    globals_before: dict[str, bytes]
    globals: dict[str, bytes]

    def difference(self, outcome: Any) -> str | None:
        """Where an outcome differs from this, in words."""
        if outcome.results != [self.result]:
            return f"results[0] is {outcome.results}, not {self.result}"
        for number, wanted in self.buffers.items():
            if found := _difference(f"argument {number}", _array(outcome.args[number]), wanted):
                return found
        for name, content in self.globals.items():
            if name in outcome.globals:
                got = _array(outcome.globals[name])
                if found := _difference(name, got, np.frombuffer(content, got.dtype)):
                    return found
            elif content != self.globals_before[name]:
                return f"global {name} is not written"
        return None


def expected_of(program: Program) -> list[Expected]:
    names = _GLOBAL_ARRAY.findall(program.as_c)
    exports = [f"void *start_{n} = {n}; long size_{n} = sizeof {n};" for n in names]
    with TemporaryDirectory() as scratch:
        Path(scratch, "assert.h").write_text(_ASSERT_H)
        Path(scratch, "native.c").write_text(program.as_c + _ENTRY + "\n".join(exports))
        clang = clang_command(SourceOptions(), Location(""), False)
        flags = "-w -O0 -fPIC -ffp-contract=off -fno-stack-protector -fgnu89-inline -I. -c native.c"
        # Without limited range a complex product calls libgcc, for infinities that never arise.
        subprocess.run([*clang, *flags.split(), "-fcx-limited-range"], cwd=scratch, check=True)
        link = "ld.lld -shared -Bsymbolic native.o -o native.so"
        subprocess.run([clang[0], *link.split()], cwd=scratch, check=True)
        # Each run loads a copy of its own, and so starts with fresh globals.
        return [
            _run(shutil.copy(f"{scratch}/native.so", f"{scratch}/{k}.so"), args, names, program)
            for k, args in enumerate(program.inputs)
        ]


def _run(path: str, args: list[Any], names: list[str], program: Program) -> Expected:
    library = ctypes.CDLL(path)
    places = {
        name: (ctypes.c_char * ctypes.c_long.in_dll(library, f"size_{name}").value).from_address(
            ctypes.c_size_t.in_dll(library, f"start_{name}").value
        )
        for name in names
    }
    for name, buffer in program.globals.items():
        places[name].raw = _array(buffer).tobytes()
    before = {name: place.raw for name, place in places.items()}
    buffers = {k: _array(arg) for k, arg in enumerate(args) if k > 1 and "data" in arg}
    views = [buffers[a.get("view_of", k)][a.get("offset", 0) :] for k, a in enumerate(args[2:], 2)]
    result = library.entry(*args[:2], *(ctypes.c_void_p(view.ctypes.data) for view in views))
    failed = ctypes.c_char_p.in_dll(library, "failed").value
    message = re.findall(r"check \d+", failed.decode())[0] if failed else None
    return Expected(message, result, buffers, before, {n: p.raw for n, p in places.items()})


def _array(buffer: dict[str, Any]) -> Any:
    return np.array(buffer["data"], f"{buffer['type'][0]}{int(buffer['type'][1:]) // 8}")


def _difference(name: str, got: Any, wanted: Any) -> str | None:
    """Floats must have the same bits, but all NaNs are equal: NaNs' bits are kept in integers."""
    got, wanted = got.tolist(), wanted.tolist()
    for k, (ours, native) in enumerate(zip(got, wanted, strict=True)):
        if repr(ours) != repr(native) and not (
            name.startswith("of_") and k % 3 == 2 and _is_close(name[3:], ours, *wanted[k - 2 : k])
        ):
            return f"{name}[{k}] is {ours}, not {native}"
    return None


def _is_close(function: str, value: float, x: float, y: float) -> bool:
    """Whether the value is within 1 ulp. The C library is no judge of that, so mpmath is."""
    name, type = (function[:-1], "f32") if function.endswith("f") else (function, "f64")
    true = true_value(name, type, (x, y) if name in ("pow", "atan2", "hypot") else (x,))
    return ulps(value, true, type) < 1
