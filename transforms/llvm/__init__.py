"""From what clang emits to loops and arithmetic that the array has."""

PASSES = {
    "expand-math": "expand_math:ExpandMath",
    "legalize-llvm": "legalize:LegalizeLlvm",
    "raise-to-affine": "raise_to_affine:RaiseToAffine",
    "recount-loops": "recount:RecountLoops",
    "reroll-loops": "reroll:RerollLoops",
    "version-on-overlap": "version_on_overlap:VersionOnOverlap",
}
