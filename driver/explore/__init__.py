"""Compares arrays on a set of kernels. This is the Python API of `neura explore`."""

from .bench import Point, Trial
from .point import Workload, workload
from .results import Results
from .run import search, sweep
from .space import Space

__all__ = ["Point", "Results", "Space", "Trial", "Workload", "search", "sweep", "workload"]
