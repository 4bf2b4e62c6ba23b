"""Shares tasks among the CGRAs of a grid."""

PASSES = {
    "allocate-cgra-to-task": "allocate:AllocateCgraToTaskPass",
    "resource-aware-task-optimization": "resources:ResourceAwareTaskOptimizationPass",
}
