"""From the loops of a task to counters and hyperblocks."""

PASSES = {
    "classify-counters": "classify_counters:ClassifyCountersPass",
    "construct-hyperblock-from-task": "construct:ConstructHyperblocksPass",
    "lower-hyperblocks-to-scf": "to_scf:LowerHyperblocksToScfPass",
}
