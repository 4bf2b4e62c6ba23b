"""The benchmark kernels: each has a source, an input, and what a native run gives on it."""

from pathlib import Path

from neura.execution.comparison import ROUNDING_TOLERANCE, difference
from neura.execution.data import Input, Outcome, read_input, read_json
from neura.support.errors import NeuraError

FOLDER = Path(__file__).parent / "kernels"
NAMES = sorted(folder.name for folder in FOLDER.iterdir())


def source_of(kernel: str) -> Path:
    """Affine MLIR, or the LLVM IR of a C kernel, which needs no C compiler."""
    affine = FOLDER / kernel / "kernel.mlir"
    return affine if affine.exists() else affine.with_suffix(".ll")


def input_of(kernel: str) -> Input:
    return read_input(FOLDER / kernel / "input.json")


def checked(kernel: str, outcome: Outcome) -> Outcome:
    """The outcome of a run on the kernel's input. Raises unless it is the native run's."""
    native = Outcome(**read_json(FOLDER / kernel / "expected.json"))
    if found := difference(outcome, native, ROUNDING_TOLERANCE):
        raise NeuraError(f"{kernel}: {found}")
    return outcome
