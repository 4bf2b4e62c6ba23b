"""Transforms of structured loops. Each does nothing where a dependence forbids it."""

PASSES = {
    "affine-loop-unroll": "unroll:AffineLoopUnroll",
    "affine-loop-unroll-jam": "unroll_jam:AffineLoopUnrollJam",
    "affine-loop-block": "block:AffineLoopBlock",
    "affine-loop-interchange": "interchange:AffineLoopInterchange",
    "affine-loop-distribute": "distribute:AffineLoopDistribute",
    "affine-loop-tile": "tile:AffineLoopTile",
    "affine-loop-perfection": "perfect_loops:AffineLoopPerfectionPass",
    "affine-loop-tree-serialization": "distribute:AffineLoopTreeSerializationPass",
    "tile-parallel-loops": "tile:TileParallelLoops",
    "affine-loop-invariant-code-motion": "hoist:AffineLoopInvariantCodeMotion",
    "affine-loop-unswitch": "unswitch:AffineLoopUnswitch",
    "affine-scalrep": "scalar_replacement:AffineScalrep",
    "carry-stored-values": "reuse:CarryStoredValues",
    "convert-if-to-select": "if_to_select:ConvertIfToSelect",
    "flatten-loops": "flatten:FlattenLoops",
    "raise-scf-to-affine": "raise_scf:RaiseScfToAffine",
    "merge-indirect-updates": "indirect_updates:MergeIndirectUpdates",
    "reassociate": "reassociate:Reassociate",
    "reload-carried-values": "reload:ReloadCarriedValues",
}
