"""What a sweep or a search found, and the folder that holds it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...support.errors import Location, NeuraError
from ...support.files import make_folder, write_files
from .bench import POINTS, Trial
from .front import pareto_front
from .labels import descriptions
from .plot import plot
from .space import ARRAY_FILES
from .tables import Row, array_rows, point_rows, to_csv

TABLE, TOTALS, PLOT = "results.csv", "arrays.csv", "pareto.svg"


@dataclass(frozen=True)
class Results:
    trials: Sequence[Trial]
    """One for each array that was tried."""
    against: str
    """The cost that `front`, the plot and the column `beaten_by` weigh cycles against."""

    @property
    def front(self) -> list[Trial]:
        """The arrays worth building for all kernels together, from the cheapest to the fastest."""
        return pareto_front(self.trials, self.against)

    def point_rows(self) -> list[Row]:
        """Those of results.csv."""
        return [*point_rows(self.trials, self.against)]

    def array_rows(self) -> list[Row]:
        """Those of arrays.csv."""
        return [*array_rows(self.trials, self.against)]

    def to_svg(self) -> str:
        return plot(self.trials, self.against)

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        return f"<Results: {len(self.trials)} arrays, {len(self.front)} on the front>"

    def summary(self) -> Iterator[str]:
        """The front, as the lines of a table."""
        front, names = self.front, descriptions(self.trials)
        if not front:
            yield f"no array runs every kernel; the column 'limit' of {TOTALS} says why"
            return
        yield f"the front of cycles against {self.against}:"
        yield f"{'array':>7}{'cycles':>14}{'area, mm2':>11}{'energy, nJ':>14}"
        for trial in front:
            area, energy = trial.area.total / 1e6, trial.cost("energy") / 1e3
            figures = f"{trial.number:7}{trial.cycles:14,}{area:11.3f}{energy:14,.2f}"
            yield f"{figures}  {names[trial.number]}"

    def notes(self) -> Iterator[str]:
        """What has no effect in the arrays' files, and what makes their areas unlike."""
        yield from dict.fromkeys(note for trial in self.trials for note in trial.array.notes)
        if len({bool(trial.area.sram) for trial in self.trials}) > 1:
            yield "only the arrays with a memory capacity have SRAM in their area"

    def save(self, folder: Path) -> None:
        arrays = {trial.design.file: trial.design.text for trial in self.trials}
        make_folder((folder / ARRAY_FILES).parent)
        tables = {TABLE: to_csv(self.point_rows()), TOTALS: to_csv(self.array_rows())}
        write_files(folder, {**arrays, **tables, PLOT: self.to_svg()})


def files_of(folder: Path) -> list[Path]:
    """The files that a sweep into this folder may replace."""
    found = [*folder.glob(f"{POINTS}/*.json"), *folder.glob(ARRAY_FILES)]
    return [folder / TABLE, folder / TOTALS, folder / PLOT, *sorted(found)]


def prepare_folder(folder: Path) -> None:
    for path in (folder / TABLE, folder / TOTALS, folder / PLOT):
        if path.exists() and not (folder / POINTS).is_dir():
            message = "this is in the way, and 'neura explore' did not write it"
            raise NeuraError(message, Location(str(path)), ["move it, or choose another folder"])
    make_folder(folder / POINTS)
