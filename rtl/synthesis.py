"""Maps a design to standard cells with Yosys, for its area, and times it with OpenSTA."""

from __future__ import annotations

import json
import re
import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..support.errors import Location, NeuraError
from ..support.files import read_text
from ..target.area import CriticalPath
from .array.signals import choose
from .cache import cached_text, digest
from .yosys import run_tool, run_yosys, to_rtlil

DEFAULT_LIBERTY = Path(__file__).parent / "cells" / "sky130_area.lib"

_TOP, _CUT = "\\top.", "neura_cut_"
_SYNTHESIS = """
read_rtlil design.il
hierarchy -top top
proc
{keep}
flatten -noscopeinfo
expose -evert c:*{cut}*
opt -fast -nosdff
wreduce
alumacc
memory -nordff -nosat
opt -fast -nosdff
techmap
opt -fast -nosdff
dfflibmap -liberty cells.lib
abc -liberty cells.lib -script +{mapping}
opt_clean -purge
tee -q -o stat.json stat -json -liberty cells.lib
"""
_FOR_AREA = "strash;amap"
_FOR_DELAY = "strash;&get,-n;&nf;&put;topo;buffer,-p;upsize;dnsize"
_NETLIST = (
    "setundef -zero; splitnets; opt_clean -purge; write_verilog -noattr -noexpr -simple-lhs net.v"
)

_PERIOD = 10_000
_TIMING = f"""
read_liberty cells.lib
read_verilog net.v
link_design top
set_cmd_units -time ns
create_clock -name clk -period {_PERIOD} [get_ports clk]
set_input_delay -clock clk 0 [all_inputs]
set_output_delay -clock clk 0 [all_outputs]
report_checks -digits 3
"""


class Netlist(NamedTuple):
    """What is known of a mapped design."""

    areas: dict[str, float]
    """Of each submodule that was kept, by its dotted name, less the kept ones inside it. The name
    of the design itself is empty."""
    critical_path: CriticalPath | None


class _Probe(wiring.Component):
    """A flip-flop, and beside it a gate."""

    def __init__(self) -> None:
        super().__init__({"d": In(2), "q": Out(2)})

    def elaborate(self, platform: object) -> Module:
        m, held = Module(), Signal(reset_less=True)
        m.submodules.flip_flop = inner = Module()
        inner.d.sync += held.eq(self.d[0])
        m.d.comb += self.q[0].eq(held), self.q[1].eq(~self.d.all())
        return m


class _ReadPort(wiring.Component):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__(
            {"rows": In(width).array(depth), "at": In(range(depth)), "row": Out(width)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.comb += self.row.eq(choose(self.at, self.rows))
        return m


def _cut_memories(rtlil: str, srams: Sequence[str]) -> tuple[str, Counter[tuple[str, int, int]]]:
    """Marks the cells that synthesis replaces by ports: all those of the memories in `srams`, and
    the read ports of any other after its first.

    Every tile has read ports on the same few memories, which would take most of the time. So this
    counts them by module, width and depth, for one to be synthesized in place of all.
    """
    lines, module = rtlil.splitlines(), ""
    shapes: dict[str, tuple[int, int]] = {}
    ports, has_reader = Counter[tuple[str, int, int]](), set[tuple[str, str]]()
    for k, line in enumerate(lines):
        match line.split(maxsplit=6):
            case ["module", name]:
                module = name[len(_TOP) :]
            case ["memory", "width", width, "size", depth, name]:
                shapes[name[1:]] = int(width), int(depth)
            case ["cell", type, name] if type.startswith("$mem"):
                memory = lines[k + 1].split()[-1].strip('"\\')  # its first parameter
                is_repeat = type == "$memrd_v2" and (module, memory) in has_reader
                if type == "$memrd_v2":
                    has_reader.add((module, memory))
                if is_repeat and module not in srams:
                    ports[(module, *shapes[memory])] += 1
                if is_repeat or module in srams:
                    lines[k] = f"cell {type} \\{_CUT}{name[1:]}"
    return "\n".join([*lines, ""]), ports


@dataclass(frozen=True)
class Library:
    """The standard cells of a Liberty file."""

    path: Path = DEFAULT_LIBERTY

    @cached_property
    def text(self) -> str:
        return read_text(self.path)

    @cached_property
    def has_timing(self) -> bool:
        return bool(re.search(r"\bcell_(rise|fall)\s*\(", self.text))

    @cached_property
    def flip_flop_area(self) -> float:
        return self.check().areas["flip_flop"]

    def check(self) -> Netlist:
        """Refuses a library that cannot serve, in less time than a real design would take."""
        try:
            probe = self.synthesize(_Probe(), lambda _: True, timed=False)
        except NeuraError as error:
            if error.location or not error.message.startswith("Yosys"):
                raise
            line = re.search(r"\bline (\d+)", " ".join(error.notes))
            place = Location(str(self.path), int(line[1]) if line else 1)
            raise NeuraError("Yosys cannot map to this Liberty file", place, error.notes) from None
        if not all(probe.areas.values()):
            raise NeuraError("the library's cells have no areas", Location(str(self.path)))
        return probe

    def synthesize(
        self,
        design: wiring.Component | str,
        is_part: Callable[[str], bool] = lambda _: False,
        srams: Sequence[str] = (),
        timed: bool = True,
    ) -> Netlist:
        """Flattens a design or its RTLIL but for the parts. Leaves out the memories in `srams`."""
        rtlil, ports = _cut_memories(design if isinstance(design, str) else to_rtlil(design), srams)
        parts = list(filter(is_part, re.findall(rf"^module {re.escape(_TOP)}(\S+)", rtlil, re.M)))
        timer = shutil.which("sta") if timed and self.has_timing else None
        script = _SYNTHESIS.format(
            keep="\n".join(f"setattr -mod -set keep_hierarchy 1 top.{part}" for part in parts),
            cut=_CUT,
            mapping=_FOR_DELAY if self.has_timing else _FOR_AREA,
        )

        def run() -> str:
            files = {"design.il": rtlil, "cells.lib": self.text}
            wanted = ["stat.json", "net.v"] if timer else ["stat.json"]
            outputs = run_yosys(script + _NETLIST * bool(timer), files, wanted)
            report = self._time(timer, outputs["net.v"]) if timer else ""
            return json.dumps([json.loads(outputs["stat.json"])["modules"], report])

        name = digest(rtlil, self.text, script, _NETLIST + _TIMING if timer else "")
        modules, report = json.loads(cached_text(f"{name}.area", run))
        whole = {module[len(_TOP) :]: stat.get("area", 0.0) for module, stat in modules.items()}
        areas = _own_areas(whole)
        for (module, width, depth), count in ports.items():
            port = self.synthesize(_ReadPort(width, depth), timed=False)
            areas[_owner(f"{module}.", parts)] += count * port.areas[""]
        return Netlist(areas, _critical_path(report, parts))

    def _time(self, timer: str, netlist: str) -> str:
        with TemporaryDirectory(prefix="neura-") as name:
            files = {"cells.lib": self.text, "net.v": netlist, "timing.tcl": _TIMING}
            for file, text in files.items():
                (Path(name) / file).write_text(text, encoding="utf-8")
            command = [timer, "-no_init", "-no_splash", "-exit", "timing.tcl"]
            report = run_tool("OpenSTA", command, Path(name))
        if "slack" not in report:  # its exit status does not tell
            notes = report.strip().splitlines()[:3]
            raise NeuraError("OpenSTA finds no path", Location(str(self.path)), notes)
        return report[report.index("Startpoint") :]


def _owner(name: str, parts: Sequence[str]) -> str:
    """The innermost of the parts that holds `name`."""
    return max((part for part in parts if name.startswith(f"{part}.")), key=len, default="")


def _own_areas(whole: dict[str, float]) -> dict[str, float]:
    """Yosys counts a module's area in that of the one around it too."""
    own = dict(whole)
    for name in filter(None, whole):
        own[_owner(name, list(whole))] -= whole[name]
    return {name: round(area, 4) for name, area in own.items()}


def _critical_path(report: str, parts: Sequence[str]) -> CriticalPath | None:
    if not (slack := re.search(r"(-?[\d.]+)\s+slack", report)):
        return None
    pins = re.findall(r"[v^] (\S+/\S+) \(", report.partition("data arrival time")[0])
    through = dict.fromkeys(_owner(pin.replace("/", "."), parts) for pin in pins)
    return CriticalPath(round(_PERIOD - float(slack[1]), 3), tuple(through))
