"""Shows a simulation's profile on a terminal."""

from __future__ import annotations

from typing import TextIO

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ...execution.profile import Energy, Profile


def plain_table(names: list[str], numbers: list[str]) -> Table:
    left = (Column(name, overflow="fold") for name in names)
    right = (Column(name, justify="right", no_wrap=True) for name in numbers)
    return Table(*left, *right, box=None, pad_edge=False)


def print_profile(profile: Profile, cycles: int, stream: TextIO) -> None:
    total = sum(profile.parts.values())

    def timed(part: int) -> tuple[str, str]:
        return f"{part:,}", f"{part / max(total, 1):.0%}"

    parts = plain_table(["Part"], ["Cycles", "Share"])
    for name, part in profile.parts.items():
        parts.add_row(name, *timed(part))
    parts.add_row("total", *timed(total))
    if total != cycles:  # several CGRAs worked at once
        parts.add_row("elapsed", f"{cycles:,}")
    layers = plain_table(["Layer"], ["Launches", "Cycles", "Share"])
    for layer in profile.layers:
        layers.add_row(Text(layer.name), f"{layer.launches:,}", *timed(layer.cycles))
    kernels = plain_table(["Kernel", "Source"], ["Launches", "Cycles", "Share", "Useful"])
    for kernel in profile.kernels:
        source = Text(f"{kernel.source.file}:{kernel.source.line}" if kernel.source else "")
        useful = f"{kernel.useful_share:.0%}" if profile.has_counts else "-"
        figures = f"{kernel.launches:,}", *timed(kernel.cycles), useful
        kernels.add_row(kernel.name, Text(kernel.layer) if kernel.layer else source, *figures)
    console = Console(file=stream)
    console.print(parts, *(["", kernels] if profile.kernels else []))
    if profile.layers:
        console.print("", layers)
    if profile.kernels and profile.energy:
        console.print("", _energy_table(profile.energy), Text(f"Table: {profile.energy.source}"))


def _energy_table(energy: Energy) -> Table:
    table = plain_table(["Energy"], ["pJ", "Share"])
    for name, part in {**energy.parts, "total": energy.total}.items():
        table.add_row(name, f"{part:,.1f}", f"{part / (energy.total or 1):.0%}")
    return table
