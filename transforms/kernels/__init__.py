"""From loop nests to kernels, with host code around them."""

PASSES = {
    "convert-taskflow-to-neura": "taskflow_to_neura:ConvertTaskflowToNeura",
    "fuse-hyperblocks": "fuse_hyperblocks:FuseHyperblocks",
}
