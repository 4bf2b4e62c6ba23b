"""From counter trees to kernels, with host code around them."""

PASSES = {
    "convert-taskflow-to-neura": "partition:ConvertTaskflowToNeura",
    "fuse-hyperblocks": "partition:FuseHyperblocks",
    "merge-launch-arguments": "merge_arguments:MergeLaunchArguments",
    "outline-kernels": "partition:OutlineKernels",
    "spill-kernel-operands": "spill:SpillKernelOperands",
}
