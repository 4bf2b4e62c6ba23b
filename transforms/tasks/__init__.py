"""Transforms of whole tasks: fusion, fission, and binding to the CGRAs of a grid."""

PASSES = {
    "allocate-cgra-to-task": "allocate:AllocateCgraToTaskPass",
    "fission-task": "fission:FissionTaskPass",
    "fuse-task": "fuse:FuseTaskPass",
    "memory-access-streaming-fusion": "stream:StreamingFusionPass",
    "resource-aware-task-optimization": "resources:ResourceAwareTaskOptimizationPass",
}
