"""The passes of MLIR that our pipelines need."""

PASSES = {
    "canonicalize": "canonicalize:Canonicalize",
    "cse": "cse:Cse",
    "remove-dead-values": "unused:RemoveDeadValues",
    "view-op-graph": "view_op_graph:ViewOpGraph",
    "lower-affine": "lower_affine:LowerAffine",
    "convert-scf-to-cf": "scf_to_cf:ConvertScfToCf",
    "convert-cf-to-llvm": "cf_to_llvm:ConvertCfToLlvm",
}
