"""Reads the data layout that a module was made for."""

from __future__ import annotations

import re
from collections.abc import Mapping

Alignments = Mapping[str, int]
"""Bytes, by a type's name in LLVM's layout strings: `i64`, `f32`, `v128`, `p`, `a` for structs."""

_OUR_ARCHITECTURES = (
    *("", "unknown", "x86_64", "amd64", "aarch64", "arm64", "arm64e", "riscv64", "loongarch64"),
    *("powerpc64le", "ppc64le", "mips64el", "nvptx64", "wasm64", "spir64", "spirv64", "bpfel"),
)
_WITHOUT_MEANING = re.compile(r"e|m:\w|n[\d:]+|ni[\d:]+|S\d+|F[in]\d+|[PAG]0|p[a-z]*[1-9]\d*\W.*|")
"""Mangling, native widths, stack and code alignment, and address spaces that we refuse anyway."""
_ALIGNMENT = re.compile(r"([ifv]\d{1,9}|a)0?:(\d{1,9})(:\d+)?")
_POINTER = re.compile(r"p0?:64:(\d{1,9})(:\d+(:64)?)?")


class ForeignLayout(ValueError):
    def __init__(self, found: str) -> None:
        super().__init__(f"the target must be 64-bit and little-endian, but it has {found}")


def check_triple(triple: str) -> None:
    """For a module that states no layout, and so has that of its target."""
    if triple.partition("-")[0] not in _OUR_ARCHITECTURES or triple.endswith(("x32", "ilp32")):
        raise ForeignLayout(f"the triple '{triple}'")


def read_layout_string(text: str) -> Alignments:
    """Reads LLVM's form, such as `e-m:e-i64:64-n32:64`."""
    found = {"i64": 4} if text else {}  # LLVM's default
    for part in text.split("-"):
        if entry := _ALIGNMENT.fullmatch(part):
            found[entry[1]] = max(int(entry[2]) // 8, 1)
        elif entry := _POINTER.fullmatch(part):
            found["p"] = max(int(entry[1]) // 8, 1)
        elif not _WITHOUT_MEANING.fullmatch(part):
            raise ForeignLayout(f"'{part}' in its data layout")
    return found


def read_layout_spec(text: str) -> Alignments:
    """Reads the parameters of a `#dlti.dl_spec`, with or without `#dlti.dl_entry`."""
    found = dict[str, int]()
    key = r'"[\w.]+"|!llvm\.ptr(?:<\d+>)?|!llvm\.struct<\(\)>|\b[if]\d+\b|\bindex\b'
    value = r'dense<\[?[\d, ]+|"[^"]*"|\d+|array<[^>]*>|#[\w.]+<[^>]*>'
    for name, setting in re.findall(rf"({key})\s*[=,]\s*({value})", text):
        numbers = [int(number) for number in re.findall(r"\d{1,9}", setting)] or [0]
        if name in ("!llvm.ptr", "!llvm.ptr<0>"):
            is_ours = numbers[0] == 64 and numbers[3:] in ([], [64])
            found["p"] = max(numbers[len(numbers) > 1] // 8, 1)
        elif name == "index":
            is_ours = numbers[0] == 64
        elif name == '"dlti.endianness"':
            is_ours = setting == '"little"'
        elif name.endswith('_memory_space"'):
            is_ours = setting == "0"
        else:
            is_ours = True
            found["a" if "struct" in name else name] = max(numbers[0] // 8, 1)
        if not is_ours:
            shown = numbers[0] if setting.startswith("dense") else setting
            raise ForeignLayout(f"{name} = {shown} in its data layout")
    return found


def is_usual(alignments: Alignments) -> bool:
    """Whether these are the natural alignments of x86-64, AArch64 and RISC-V. Before LLVM 18 an
    i128 had less on x86-64, but clang made up for that with fields of padding."""
    natural = {"a": 1, "p": 8, "f80": 16}
    return all(
        size == (natural.get(key) or max(int(key[1:]) // 8, 1)) for key, size in alignments.items()
    )
