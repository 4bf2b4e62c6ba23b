"""The neura-opt and neura commands, the reference pages and the lit configuration."""

import atexit
import gc
import os

# The mapper's arrays are small. Starting BLAS threads for them doubles the cost of importing numpy.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def collect_rarely() -> None:
    """Imports and IR are long-lived objects, which Python's default would scan over and over.

    Here each object is scanned once, while it is still in the processor's cache, and again only
    after two million others.
    """
    gc.set_threshold(2_000, 1_000)
    atexit.register(gc.freeze)  # nor is it worth freeing them one by one as the process ends
