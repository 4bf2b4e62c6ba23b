"""Settings of Python's cycle collector that suit a compiler."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

THRESHOLDS = (2_000, 1_000)
"""Imports and IR are long-lived objects, which the default would scan over and over. With these,
each is scanned once, while it is still in the processor's cache, and again after two million more.
"""


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """For work in a process that is not ours. Its own settings stay if they are already rarer."""
    before = gc.get_threshold()
    if not 0 < before[0] < THRESHOLDS[0]:
        yield
        return
    gc.set_threshold(*THRESHOLDS)
    try:
        yield
    finally:
        gc.set_threshold(*before)
