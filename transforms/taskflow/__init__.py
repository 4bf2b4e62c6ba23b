"""From loops to tasks, counters and hyperblocks."""

PASSES = {
    "classify-counters": "classify_counters:ClassifyCountersPass",
    "construct-hyperblock-from-task": "construct_hyperblocks:ConstructHyperblocksPass",
    "convert-affine-to-taskflow": "convert_affine:ConvertAffineToTaskflowPass",
    "lower-hyperblocks-to-scf": "rebuild_loops:LowerHyperblocksToScfPass",
    "taskflow-conversion": "conversion:TaskflowConversionPass",
}
