"""The neura-opt and neura commands, the report and the lit configuration."""

import os

# The mapper's arrays are small. Starting BLAS threads for them doubles the cost of importing numpy.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
