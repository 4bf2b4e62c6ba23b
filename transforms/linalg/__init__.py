"""From linalg on tensors, and views and copies of memrefs, to affine loops on plain buffers."""

PASSES = {
    "fold-tensor-constants": "model_passes:FoldTensorConstants",
    "linalg-to-affine-conversion": "to_affine:LinalgToAffineConversion",
    "fold-subview": "fold_subview:FoldSubview",
    "flatten-memrefs": "flatten:FlattenMemrefs",
    "rotate-buffers": "rotate:RotateBuffers",
    "expand-stock-ops": "needed:ExpandStockOps",
    "outline-around-buffers": "host_buffers:OutlineAroundBuffers",
    "lower-memref-views": "needed:LowerMemrefViews",
    "convert-copy-to-affine-loops": "copy_to_loops:ConvertCopyToAffineLoops",
}
