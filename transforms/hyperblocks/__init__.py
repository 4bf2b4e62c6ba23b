"""From the loops of a task to counters and hyperblocks."""

PASSES = {
    "classify-counters": "classify_counters:ClassifyCountersPass",
    "construct-hyperblock-from-task": "construct:ConstructHyperblocksPass",
    "mark-alias-classes": "alias_classes:MarkAliasClasses",
    "lower-array-loops": "lower_array_loops:LowerArrayLoops",
    "lower-hyperblocks-to-scf": "to_scf:LowerHyperblocksToScfPass",
}
