"""Chooses how each nest runs: which loops are swapped, unrolled, split or left to the host."""

PASSES = {
    "split-to-fit": "split_to_fit:SplitToFit",
    "tune-loops": "tune_loops:TuneLoops",
}
