"""From loops to tasks with edges between them; fusion and fission of tasks."""

PASSES = {
    "convert-affine-to-taskflow": "convert_affine:ConvertAffineToTaskflowPass",
    "fission-task": "fission:FissionTaskPass",
    "fuse-task": "fuse:FuseTaskPass",
    "memory-access-streaming-fusion": "stream:StreamingFusionPass",
}
