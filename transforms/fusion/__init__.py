"""Fits a graph to an array's special hardware: fused ops and vector units. Also mines patterns."""

PASSES = {
    "fuse-pattern": "fuse_pattern:FusePattern",
    "fuse-classes": "fuse_classes:FuseClasses",
    "fuse-ops": "fuse:FuseOps",
    "split-vectors": "split_vectors:SplitVectors",
    "init-pattern": "init_pattern:InitPattern",
    "iter-merge-pattern": "iter_merge_pattern:IterMergePattern",
    "hardware-merge": "hardware_merge:HardwareMerge",
}
