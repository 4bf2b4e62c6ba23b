"""Chooses how each nest runs: which loops are swapped, unrolled, split or left to the host."""

PASSES = {
    "choose-weight-layouts": "weight_layouts:ChooseWeightLayouts",
    "split-to-fit": "split_to_fit:SplitToFit",
    "tune-loops": "tune_loops:TuneLoops",
}
