"""Says in words where most of a run's cycles go."""

from __future__ import annotations

from collections.abc import Iterable

from ...execution.profile import KernelProfile, Profile
from ...support.wording import counted
from ...target.ops import parse_opcode
from ..program import Program
from ..report.placement import PlacedOp, Placement

_NOTABLE_SHARE = 0.15


def bottleneck(program: Program, profile: Profile) -> str:
    """Each large part of the profile with its cause, the largest first."""
    total = sum(profile.parts.values())
    parts = sorted(profile.parts.items(), key=lambda part: -part[1])
    return ". ".join(
        f"{part} {cycles / total:.0%}: {_cause(part, program, profile)}"
        for part, cycles in parts
        if cycles and cycles >= _NOTABLE_SHARE * total
    )


def _cause(part: str, program: Program, profile: Profile) -> str:
    array, kernels = program.array, profile.kernels
    count = sum(kernel.launches for kernel in kernels)
    launches = "1 launch" if count == 1 else f"{count:,} launches"
    if part == "array":
        return _pace(max(kernels, key=lambda kernel: kernel.cycles), program)
    if part == "stalls":
        waiting = max(kernels, key=lambda kernel: kernel.stalls, default=None)
        if waiting and 2 * sum(kernel.stalls for kernel in kernels) >= profile.stalls:
            return f"{_named(waiting)} waits for its {counted(array.memory.banks or 1, 'bank')}"
        return "tasks wait for data from other CGRAs"
    if part == "host":
        return f"it runs the code around {launches}" if kernels else "no loop runs on the array"
    bus = f" over a bus of {array.host.bus_bits} bits" if array.host.bus_bits else ""
    if part == "launch":
        return f"the arguments and results of {launches} pass{bus}"
    return _loading({kernel.name for kernel in kernels}, program, bus)


def _pace(kernel: KernelProfile, program: Program) -> str:
    mapping = program.mappings[kernel.name]
    rounds = mapping.iterations or 1
    unrolled = f" for {rounds} iterations" * (rounds > 1)
    text = f"{_named(kernel)} has II {mapping.ii}{unrolled}, as {mapping.reason or 'it was given'}"
    filling = kernel.launches * max(mapping.steps - mapping.ii, 0) / (kernel.cycles or 1)
    if filling >= 2 * _NOTABLE_SHARE:
        text += f"; {min(filling, 1):.0%} of its cycles only fill and drain the pipeline"
    if mapping.ii == program.array.ctrl_mem_items:
        text += "; it fills the control memory"
    return f"{text}; it uses {_busy(kernel, mapping)}"


def _busy(kernel: KernelProfile, mapping: Placement) -> str:
    """The compiler unrolls no further than pays, so a full resource may not be what sets the II."""
    array, cycles = mapping.array, kernel.cycles + kernel.stalls
    slots = sum(op.slots for op in mapping.ops) / (mapping.ii * len(array.tiles))
    shares = [f"{slots:.0%} of the tile slots"]
    if ports := array.memory_tiles:
        slots = sum(op.slots for op in mapping.ops if _is_access(op))
        shares.append(f"{slots / (mapping.ii * len(ports)):.0%} of the memory ports")
    if array.memory.banks and cycles:
        served = sum(kernel.counts.bank_accesses) / array.memory.banks
        shares.append(f"{served / cycles:.0%} of the banks")
    return ", ".join(shares)


def _is_access(op: PlacedOp) -> bool:
    found = parse_opcode(op.opcode)
    return bool(found and found[0].memory)


def _loading(names: Iterable[str], program: Program, bus: str) -> str:
    iis, room = [program.kernels[name].config.ii for name in names], program.array.ctrl_mem_items
    text = f"loading {counted(len(iis), 'configuration')}{bus}"
    if bus and sum(iis) > room:
        text += f", whose {sum(iis)} slots do not all fit ctrl_mem_items {room}"
    return text


def _named(kernel: KernelProfile) -> str:
    return f"{kernel.name} (line {kernel.source.line})" if kernel.source else kernel.name
