"""The neura-opt and neura commands, the reference pages and the lit configuration."""

import atexit
import gc
import os

from ..support.garbage import THRESHOLDS

# The mapper's arrays are small. Starting BLAS threads for them doubles the cost of importing numpy.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def collect_rarely() -> None:
    gc.set_threshold(*THRESHOLDS)
    atexit.register(gc.freeze)  # it is not worth freeing objects one by one as the process ends
