"""From loops to tasks, counters and hyperblocks."""

PASSES = {
    "affine-loop-perfection": "perfect_loops:AffineLoopPerfectionPass",
    "affine-loop-tree-serialization": "serialize_loops:AffineLoopTreeSerializationPass",
    "classify-counters": "classify_counters:ClassifyCountersPass",
    "construct-hyperblock-from-task": "construct_hyperblocks:ConstructHyperblocksPass",
    "convert-affine-to-taskflow": "convert_affine:ConvertAffineToTaskflowPass",
    "lower-hyperblocks-to-scf": "rebuild_loops:LowerHyperblocksToScfPass",
    "taskflow-conversion": "conversion:TaskflowConversionPass",
}
