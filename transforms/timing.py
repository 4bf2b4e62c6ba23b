"""--mlir-timing: the time that each step took."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

_RULE = f"==={'-' * 73}==="


class Timer:
    def __init__(self) -> None:
        self._start = perf_counter()
        self._rows: list[tuple[str, float]] = []

    @contextmanager
    def measure(self, name: str) -> Iterator[None]:
        start = perf_counter()
        try:
            yield
        finally:
            self._rows.append((name, perf_counter() - start))

    def report(self) -> str:
        total = perf_counter() - self._start
        rest = total - sum(seconds for _, seconds in self._rows)
        rows = [*self._rows, ("Rest", rest), ("Total", total)]
        return "\n".join(
            [
                _RULE,
                f"{'':25}... Execution time report ...",
                _RULE,
                f"  Total Execution Time: {total:.4f} seconds\n",
                "  ----Wall Time----  ----Name----",
                *(f"  {time:8.4f} ({time / total:6.1%})  {name}" for name, time in rows),
            ]
        )
