"""For arrays with 32-bit words: leaves no wider value in a kernel, or refuses it."""

PASSES = {
    "narrow-floats": "narrow_floats:NarrowFloats",
    "widen-halves": "widen_halves:WidenHalves",
    "split-wide-integers": "split_integers:SplitWideIntegers",
    "narrow-to-words": "narrow_to_words:NarrowToWords",
}
