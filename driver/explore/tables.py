"""The results as CSV: a row for each point, and a row for each array."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from ...execution.profile import PARTS
from .bench import Trial, known_cost
from .front import beaten_by, pareto_front
from .shapes import shape_of

Row: TypeAlias = dict[str, object]

_FRONTS = {"tiles": "pareto", "area": "pareto_area", "energy": "pareto_energy"}


def point_rows(trials: Sequence[Trial], against: str) -> Iterator[Row]:
    """Kernel by kernel. Its fronts are each kernel's own."""
    for place in range(len(trials[0].points)):
        alone = [trial.of_kernel(place) for trial in trials]
        for trial, standing in zip(alone, _standings(alone, against), strict=True):
            (kernel, _, found, energy), design = trial.points[0], trial.design
            shape = {k: design.settings.get(k, own) for k, own in shape_of(design.array).items()}
            yield {
                "kernel": kernel,
                **shape,
                "tiles": known_cost(design, "tiles"),
                "pareto": standing["pareto"],
                **{name: getattr(found, name) for name in ("status", "cycles", "ii", "error")},
                **_identity(trial),
                **_costs(trial),
                **standing,
                "limit": found.limit,
                **{f"cycles_{part}": found.parts.get(part) for part in PARTS},
                **_prefixed("energy", energy.parts if energy else {}, 3),
            }


def array_rows(trials: Sequence[Trial], against: str) -> Iterator[Row]:
    """With the totals of all kernels, each times its runs."""
    for trial, standing in zip(trials, _standings(trials, against), strict=True):
        stopped = [p for p in trial.points if p.measurement.status != "ok"]
        longest = max(trial.points, key=lambda p: (p.measurement.cycles or 0) * p.runs)
        kernel, _, found, _ = stopped[0] if stopped else longest
        yield {
            **_identity(trial),
            "tiles": known_cost(trial.design, "tiles"),
            "status": found.status,
            "cycles": trial.cycles,
            **_costs(trial),
            **standing,
            "limit": f"{kernel}: {found.error or found.limit}",
            "file": trial.design.file,
            "area_notes": "; ".join(trial.area.notes),
            **_prefixed("area", trial.area.parts, None),
        }


def _identity(trial: Trial) -> Row:
    return {"array": trial.number, **trial.design.settings, "trim": trial.design.trim}


def _costs(trial: Trial) -> Row:
    return {"area": trial.cost("area"), "energy": trial.cost("energy") if trial.is_ok else None}


def _prefixed(prefix: str, parts: Mapping[str, float], digits: int | None) -> Row:
    return {f"{prefix}_{name}": round(value, digits) for name, value in parts.items()}


def _standings(trials: Sequence[Trial], against: str) -> Iterator[Row]:
    fronts = {column: set(pareto_front(trials, cost)) for cost, column in _FRONTS.items()}
    better = beaten_by(trials, against)
    for trial in trials:
        yield {
            **{column: int(trial in front) for column, front in fronts.items()},
            "beaten_by": better[trial].number if trial in better else None,
        }


def to_csv(rows: Sequence[Row]) -> str:
    text, columns = io.StringIO(), [*{name: None for row in rows for name in row}]
    lines = [columns, *(map(row.get, columns) for row in rows)]
    csv.writer(text, lineterminator="\n").writerows(map(_cell, line) for line in lines)
    return text.getvalue()


def _cell(value: object) -> object:
    """Keeps a spreadsheet from reading text as a formula, or as the start of another row."""
    if not isinstance(value, str):
        return value
    text = re.sub("\r\n?", "\n", value)  # `csv` quotes only the newline that it writes itself
    return f"'{text}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else text
