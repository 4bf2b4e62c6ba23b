"""Fits a graph to an array's special hardware: fused ops and vector units. Also mines patterns."""

PASSES = {
    "fuse-pattern": "fuse_pattern:FusePattern",
    "fuse-classes": "fuse_classes:FuseClasses",
    "fuse-ops": "fuse:FuseOps",
    "split-vectors": "split_vectors:SplitVectors",
    "init-pattern": "mine_patterns:InitPattern",
    "iter-merge-pattern": "mine_patterns:IterMergePattern",
    "hardware-merge": "hardware_merge:HardwareMerge",
}
