"""The whole compiler: what `neura compile` runs, as named lists of passes.

Each entry is a flag of neura-opt. A program only moves down this page. The passes that choose
among alternatives (--tune-loops and those of the grid) try them by running the later lists on a
copy, so they see the effect of whatever a plugin adds to these.
"""

CLEANUP = ["canonicalize", "cse", "affine-loop-invariant-code-motion", "affine-scalrep", "cse"]

STAGES = {
    # One function, with no calls, tensors or views left.
    "source": [
        "select-function",
        "fold-tensor-constants",
        "lower-high-level-ops",
        "record-outputs",
        "legalize-llvm",
        "select-function",  # again, to drop the functions that are now inlined
        "lower-memref-views",
    ],
    # Structured loops, affine wherever they are counted.
    "loops": [
        "reroll-loops",
        "raise-to-affine",
        "narrow-floats",
        "widen-halves",
        "expand-math",
        "lower-hyperblocks-to-scf",  # for a source that has been through a Taskflow pipeline
        "raise-scf-to-affine",
        *CLEANUP,
        "convert-if-to-select",
        "affine-loop-unswitch",
        "reload-carried-values=inward-only",
        "version-on-overlap",
        *CLEANUP,
        "recount-loops",
        "pad-rows",
    ],
    # A task for each nest.
    "tasks": ["convert-affine-to-taskflow", "fuse-task=if-profitable", "check-capacity=early"],
    # Tasks bound to CGRAs. An array of one CGRA has no such stage.
    "grid": [
        "resource-aware-task-optimization=estimation-mode=tuned",
        "allocate-cgra-to-task=estimation-mode=tuned",
    ],
    # Loops that fill the array, and fit it.
    "tuning": ["tune-loops", "split-to-fit", "choose-weight-layouts"],
    # Counter trees.
    "hyperblocks": [
        "mark-alias-classes",
        "lower-array-loops",
        "canonicalize",
        "cse",
        "affine-loop-invariant-code-motion",
        "construct-hyperblock-from-task=share-counter-units,keep-host-code",
    ],
    # A kernel for each configuration of the array, and host code around them.
    "kernels": [
        "outline-kernels",
        "affine-loop-invariant-code-motion",
        "remove-dead-values",
        "spill-kernel-operands",
        "reuse-buffers",
    ],
    # Each kernel as one predicated graph of the array's ops.
    "dataflow": [
        "outline-around-buffers",  # at -O0, for what only the host can allocate
        "assign-accelerator",
        "order-memory-accesses",  # for a graph that came ready made
        "narrow-floats",  # for -O0
        "widen-halves",  # for -O0
        "lower-to-cfg",
        "lower-memref-to-neura",
        "lower-llvm-to-neura",
        "canonicalize-cast",
        "split-vectors",
        "split-wide-integers",
        "promote-input-arg-to-const",
        "fold-addresses",
        "fold-constant",
        "transform-ctrl-to-data-flow=gate-carried=false",
        "narrow-to-words",
        "simplify-data-flow",
        "fuse-ops",
        "split-exit-tests",
        "fold-constant",
        "merge-launch-arguments",
        "legalize-instructions",
    ],
    # A bank for each object, and a tile and a time step for each op. The driver reads the
    # instructions off the result.
    "mapping": ["check-capacity", "place-objects", "map-to-accelerator=explain,keep-mapped"],
}

ALTERNATIVES = [
    "version-row-lengths",
    "separate-epilogues",
    "peel-guarded-trip",
    "skew-and-jam",
    "jam-triangular-loops",
    "split-index-sets",
    "flatten-loops",
]
"""Other forms of a nest. --tune-loops tunes each that applies, and keeps it if it is faster."""

AFTER_UNROLLING = ["merge-indirect-updates", "carry-stored-values", "reassociate"]
"""What --tune-loops runs on each variant of a nest, after CLEANUP."""

PLAIN_STAGES = ["source", "grid", "dataflow", "mapping"]
"""For -O0, and for a source that has kernels already. The grid's tasks are only allocated."""
