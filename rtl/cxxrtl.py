"""Compiles a design to a shared library, by way of Yosys's CXXRTL and zig's C++, and caches it."""

from __future__ import annotations

import json
import platform
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from amaranth.lib import wiring

from ..target.circuits import Datapath
from ..target.ops import OPS
from .cache import cached, cached_text, digest
from .model import Member, Model
from .units.alu import Unit
from .yosys import package_folder, run_tool, run_yosys, to_rtlil

_HERE = Path(__file__).parent
_SCRIPT = """
read_rtlil design.il
hierarchy -top top
proc
flatten -noscopeinfo
opt_expr -fine
opt_merge
opt_dff -nosdff
wreduce
opt_expr
opt_clean
splitnets -driver
opt_clean -purge
write_cxxrtl -g0 design.cc
"""
_COMPILE = (
    *("c++", "-c", "-std=c++17", "-O1", "-g0", "-w", "-fPIC", "-mcpu=baseline", "-DNDEBUG"),
    *("-fvisibility=hidden", "-fno-exceptions", "-fno-rtti", "-fno-sized-deallocation"),
    *("-fno-stack-protector", "-fno-sanitize=all", "-fbracket-depth=4096"),
    "-D_LIBCPP_VERBOSE_ABORT(...)=__builtin_trap()",
)
_LINK = ("build-lib", "-dynamic", "-fno-compiler-rt", "-fallow-shlib-undefined", "-OReleaseFast")
_MEMBER = re.compile(
    r"^\t(?:/\*(?P<port>\w+)\*/ )?(?:value|wire|memory)<(?P<width>\d+)> "
    r"(?P<symbol>(?:memory_)?p_(?P<name>\w+))(?: \{ (?P<depth>\d+)u \})?;",
    re.MULTILINE,
)


def build(make_design: Callable[[], wiring.Component], key: str) -> Model:
    """The compiled model of a design, which has at most one clock.

    `key` must tell the design from any other that this release of Neura could make. Then a design
    that is in the cache is not even elaborated.
    """
    rtlil = cache(lambda: to_rtlil(make_design()))
    recipe = (_SCRIPT, *_COMPILE, *_LINK, _harness(), platform.system(), platform.machine())
    known_as = digest(key, _sources(), *_plugin_circuits(), *recipe)
    name = cached_text(f"{known_as}.name", lambda: digest(rtlil(), *recipe))
    source = cache(partial(_translate, rtlil))
    members = json.loads(cached_text(f"{name}.json", lambda: json.dumps(_members(source()))))
    library = cached(f"{name}.so", lambda folder: _compile(source(), folder))
    return Model(library, [Member(*member) for member in members])


def _harness() -> str:
    return (_HERE / "harness.cc").read_text(encoding="utf-8")


@cache
def _sources() -> str:
    """Stands for the code that describes hardware, so that no model outlives a change to it."""
    files = sorted([*_HERE.rglob("*.py"), *(_HERE.parent / "target").rglob("*.py")])
    return digest(*(file.read_text(encoding="utf-8") for file in files))


def _plugin_circuits() -> list[str]:
    """Plugins' ops take opcodes, and their circuits can change while nothing else does."""
    own = [op for op in OPS.values() if op.circuit]
    paths = (Datapath(op.name, tuple((op.name, k) for k in op.kinds or ("",)), 2) for op in own)
    return [*OPS, *(to_rtlil(Unit(path, bits)) for path in paths for bits in (32, 64))]


def _translate(rtlil: Callable[[], str]) -> str:
    return run_yosys(_SCRIPT, {"design.il": rtlil()}, ["design.cc"])["design.cc"]


def _members(source: str) -> list[Member]:
    """The ports, registers and memories that the C++ class declares, with the ports first."""

    def unmangled(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else "_"

    found = [
        Member(
            re.sub(r"__|_([0-9a-f]{2})_", unmangled, match["name"]),
            match["symbol"],
            match["port"] or "",
            int(match["width"]),
            int(match["depth"] or 0),
        )
        for match in _MEMBER.finditer(source, 0, source.index("}; // struct p_top"))
    ]
    kept = (member for member in found if member.width and member.name != "clk")
    return sorted(kept, key=lambda member: (not member.port, member.name.split(".")))


def _compile(source: str, folder: Path) -> bytes:
    listed = "".join(f"MEMBER({member.symbol})\n" for member in _members(source))
    for name, text in {"design.cc": source, "members.h": listed, "harness.cc": _harness()}.items():
        (folder / name).write_text(text, encoding="utf-8")
    zig = package_folder("ziglang") / "zig"
    runtime = package_folder("pyosys") / "share/include/backends/cxxrtl/runtime"
    clocked = ["-DCLOCKED"] if "prev_p_clk" in source else []
    # zig would keep a copy of every object in a cache of its own.
    own = {"ZIG_GLOBAL_CACHE_DIR": str(folder), "ZIG_LOCAL_CACHE_DIR": str(folder)}
    flags = [*_COMPILE, *clocked, f"-I{runtime}"]
    run_tool("zig's C++ compiler", [zig, *flags, "harness.cc", "-o", "model.o"], folder, own)
    run_tool("zig's linker", [zig, *_LINK, "model.o", "-femit-bin=model.so"], folder, own)
    return (folder / "model.so").read_bytes()
