"""Runs clang to turn C and C++ into LLVM IR text."""

from __future__ import annotations

import re
import shlex
import subprocess
from importlib.util import find_spec
from pathlib import Path

from neura.frontend.options import SourceOptions
from neura.support.errors import Location, NeuraError

DEFAULT_FLAGS = (
    *("-O2", "-fno-unroll-loops", "-fno-vectorize", "-fno-slp-vectorize"),
    *("-ffp-contract=off", "-fno-math-errno", "-fno-exceptions", "-fno-stack-protector"),
    *("-fno-pic", "-fsigned-char", "-gline-tables-only", "-fno-discard-value-names"),
)
"""Loops stay rolled and scalar, because Neura unrolls for the array. Lines and names are kept."""

_ZIG_TARGET = "x86_64-linux-musl"
_ZIG_HEADERS = (
    "include",
    *(f"libc/include/{part}" for part in (_ZIG_TARGET, "generic-musl", "x86-linux-any")),
    "libc/include/any-linux-any",
)
_LIBCXX_SETTINGS = (
    *("ABI_VERSION=1", "ABI_NAMESPACE=__1", "HAS_THREADS=1", "HAS_MUSL_LIBC=1"),
    *("HAS_MONOTONIC_CLOCK", "HAS_LOCALIZATION", "HAS_UNICODE", "HAS_WIDE_CHARACTERS"),
    *("HAS_RANDOM_DEVICE", "HAS_FILESYSTEM=1", "PSTL_BACKEND_SERIAL"),
    "HAS_VENDOR_AVAILABILITY_ANNOTATIONS=0",
    "HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE",
    "ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE",
)
_DIAGNOSTIC = re.compile(r"^(.+?):(\d+):(\d+): (?:fatal )?error: (.*)$", re.MULTILINE)


def emit_llvm_ir(path: Path, options: SourceOptions, is_cxx: bool = False) -> str:
    where = Location(str(path))
    try:
        extra = shlex.split(options.cflags)
    except ValueError as error:
        raise NeuraError(f"cannot split --cflags '{options.cflags}': {error}", where) from None
    command = [
        *([options.clang] if options.clang else _bundled_clang(where, is_cxx)),
        *DEFAULT_FLAGS,
        *(word for folder in options.includes for word in ("-I", str(folder))),
        *(word for macro in options.defines for word in ("-D", macro)),
        *extra,
        *("-S", "-emit-llvm", "-o", "-", "-x", "c++" if is_cxx else "c"),
        # A leading '-' or '@' would make the name a flag or a file of flags.
        f"./{path}" if str(path).startswith(("-", "@")) else str(path),
    ]
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise NeuraError(f"cannot run '{command[0]}': {error.strerror}", where) from None
    if done.returncode:
        raise _failure(done.stderr, where)
    return done.stdout


def _bundled_clang(where: Location, is_cxx: bool) -> list[str]:
    """The clang of the `ziglang` wheel. `zig cc` would add flags and a cache of its own."""
    package = find_spec("ziglang")
    if package is None or package.origin is None:
        note = "in the checkout, run: pip install '.[c]'; or name a clang with --clang"
        raise NeuraError("reading C or C++ needs clang", where, [note])
    home = Path(package.origin).parent
    headers = ("libcxx/include", "libcxxabi/include", *_ZIG_HEADERS) if is_cxx else _ZIG_HEADERS
    return [
        *(str(home / "zig"), "clang", "-target", _ZIG_TARGET, "-nostdinc"),
        *(word for folder in headers for word in ("-isystem", str(home / "lib" / folder))),
        *(f"-D_LIBCPP_{setting}" for setting in _LIBCXX_SETTINGS if is_cxx),
    ]


def _failure(diagnostics: str, where: Location) -> NeuraError:
    """clang's first error, with its others as notes."""
    found = list(_DIAGNOSTIC.finditer(diagnostics))
    if not found:
        return NeuraError("clang failed", where, diagnostics.strip().splitlines()[:5])
    file, line, column, message = found[0].groups()
    return NeuraError(message, Location(file, int(line), int(column)), [m[0] for m in found[1:]])
