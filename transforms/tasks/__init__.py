"""Transforms of whole tasks: fusion, fission, and binding to the CGRAs of a grid."""

PASSES = {
    "fission-task": "fission:FissionTaskPass",
    "fuse-task": "fuse:FuseTaskPass",
    "memory-access-streaming-fusion": "stream:StreamingFusionPass",
}
