"""Runs clang to turn C and C++ into LLVM IR text.

It runs twice: as a front end, and after `keeping.py` has edited the IR, as an optimizer.
"""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..dialects.functions import demangle, named
from ..support.errors import Location, NeuraError
from ..support.files import read_text
from ..support.overwrites import Named, guard_found_inputs
from ..support.wording import how_to_install
from .keeping import UnoptimizedIR
from .options import SourceOptions

DEFAULT_FLAGS = (
    *("-O2", "-fno-unroll-loops", "-fno-vectorize", "-fno-slp-vectorize"),
    *("-ffp-contract=off", "-fno-math-errno", "-fno-exceptions", "-fno-stack-protector"),
    *("-fno-pic", "-fsigned-char", "-gline-tables-only", "-fno-discard-value-names"),
    # Else clang drops from a file's name the part that it shares with the working folder.
    "-fdebug-compilation-dir=.",
    "-fno-threadsafe-statics",
)
"""Loops stay rolled and scalar, because Neura unrolls for the array. Lines and names are kept."""

_ONE_VERSION = (
    *("-mllvm", "-runtime-check-per-loop-load-elim=0"),
    *("-mllvm", "-loop-load-elimination-scev-check-threshold=0"),
)
"""LLVM would copy an inner loop under a test of its pointers, to save a load. Neura tests them once
for the whole nest, and a branch around the inner loop would keep the nest from being jammed."""

_OLD_C = (
    *("implicit-function-declaration", "implicit-int", "int-conversion", "return-mismatch"),
    *("incompatible-pointer-types", "incompatible-function-pointer-types", "return-type"),
)
"""What C89 allowed and test benches still do, but clang 15 to 22 have made errors."""
_UNCHECKED_CALL = re.compile(r"\[-W(implicit-function-declaration|deprecated-non-prototype)\]")
_TEMPLATE = r"\btemplate\s*<[^;{{}}]*\b{}\s*\("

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
_VECTOR_HINT = re.compile(r'!"llvm\.loop\.(?=vectorize\.)')
_WORD_OF_MAKE = re.compile(r"(?:\\ |[^ \r\n])+")
_DIAGNOSTIC = re.compile(r"^(.+?):(\d+):(\d+): (?:fatal )?error: (.*)$", re.MULTILINE)


class Translation(NamedTuple):
    """A source file as LLVM IR that no pass has changed."""

    text: str
    function: str | None
    """The symbol of the function that is meant, if that is clear. It is external in `text`."""
    has_unchecked_calls: bool
    """Whether the file calls a function whose parameters are not known at that point."""


def unoptimized_ir(path: Path, options: SourceOptions, is_cxx: bool = False) -> Translation:
    where, source = Location(str(path)), read_text(path)
    # A leading '-' or '@' would make the name a flag or a file of flags.
    file = f"./{path}" if str(path).startswith(("-", "@")) else str(path)
    command = [*_command(options, where, is_cxx), "-Xclang", "-disable-llvm-passes"]
    command += ["-x", "c++" if is_cxx else "c", file]
    word = re.escape(demangle(options.function or "kernel").rpartition("::")[2])

    for flags in _attempts(source, word, is_cxx):
        done = _run_front_end([*command, *flags], where)
        ir = UnoptimizedIR(done.stdout)
        if named(ir.functions, options.function or "kernel"):
            break
    else:
        if is_cxx and (template := re.search(_TEMPLATE.format(word), source)):
            where = where._replace(line=source.count("\n", 0, template.start()) + 1)
            note = "instantiate it, as in: template void kernel<int>(int *);"
            raise NeuraError(f"'{word}' is a template that is never instantiated", where, [note])
    meant = ir.meant(options.function)
    function = meant[0] if len(meant) == 1 else None
    return Translation(ir.keeping(meant), function, bool(_UNCHECKED_CALL.search(done.stderr)))


def _run_front_end(command: list[str], where: Location) -> subprocess.CompletedProcess[str]:
    """Also has clang list the files that it reads, as a rule for make: they are inputs too."""
    with TemporaryDirectory(prefix="neura-") as folder:
        (rule := Path(folder, "rule.d")).touch()
        done = _run([*command, "-MD", "-MF", str(rule), "-MT", "ir"], where)
        words = _WORD_OF_MAKE.findall(os.fsdecode(rule.read_bytes()).partition(": ")[2])
    paths = (Path(re.sub(r"\\([ #])|\$(\$)", r"\1\2", word)) for word in words)
    guard_found_inputs(Named(path, f"included by '{where.file}'") for path in paths)
    return done


def _attempts(source: str, word: str, is_cxx: bool) -> Iterator[list[str]]:
    """The flags to try, until clang gives a body for the function that `word` matches."""
    if re.search(rf"\b{word}\b", source):
        yield []
    # This emits unused static and inline functions, but also the thousands in C++'s headers.
    yield ["-femit-all-decls"]
    # C's `inline` gives a body only where clang may inline it, which -O0 and `noinline` forbid.
    if not is_cxx and re.search(rf"\binline\b[^;{{}}]*\b{word}\s*\(", source):
        yield ["-femit-all-decls", "-fgnu89-inline"]


def optimize(text: str, path: Path, options: SourceOptions) -> str:
    """The IR that was made from `path`, after LLVM's passes."""
    where = Location(str(path))
    command = [*_command(options, where, False), "-w", *_ONE_VERSION]
    if _VECTOR_HINT.search(text):  # LLVM takes such a pragma as leave to reassociate floats
        if re.search(r'^!\d+ = !{!"[^"]*clang version (\d|1[0-2])\.', text, re.MULTILINE):
            text = _VECTOR_HINT.sub('!"neura.ignored.', text)  # these lack the option
        else:
            command += ["-mllvm", "-hints-allow-reordering=false"]
    return _run([*command, "-x", "ir", "-"], where, text).stdout


def clang_command(options: SourceOptions, where: Location, is_cxx: bool) -> list[str]:
    """The program, with its target and its system headers."""
    return [options.clang] if options.clang else _bundled_clang(where, is_cxx)


def _command(options: SourceOptions, where: Location, is_cxx: bool) -> list[str]:
    try:
        extra = shlex.split(options.cflags)
    except ValueError as error:
        raise NeuraError(f"cannot split --cflags '{options.cflags}': {error}", where) from None
    return [
        *clang_command(options, where, is_cxx),
        *DEFAULT_FLAGS,
        "-Wno-unknown-warning-option",
        *(f"-Wno-error={warning}" for warning in _OLD_C if not is_cxx),
        *(word for folder in options.includes for word in ("-I", str(folder))),
        *(word for macro in options.defines for word in ("-D", macro)),
        *extra,
        *("-S", "-emit-llvm", "-o", "-"),
    ]


def _run(command: list[str], where: Location, text: str = "") -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(
            command, input=text, capture_output=True, encoding="utf-8", errors="replace"
        )
    except OSError as error:
        raise NeuraError(f"cannot run '{command[0]}': {error.strerror}", where) from None
    if done.returncode:
        raise _failure(done.stderr, where)
    return done


def _bundled_clang(where: Location, is_cxx: bool) -> list[str]:
    """The clang of the `ziglang` wheel. `zig cc` would add flags and a cache of its own."""
    package = find_spec("ziglang")
    if package is None or package.origin is None:
        note = f"{how_to_install('c')}; or name a clang with --clang"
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
