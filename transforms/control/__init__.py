"""Other ways to drive a graph's loops: loop controls and steering."""

PASSES = {
    "fuse-loop-control": "fuse_loop_control:FuseLoopControl",
    "lower-affine-to-neura": "affine_to_neura:LowerAffineToNeura",
    "transform-to-steer-control": "steer_control:TransformToSteerControl",
    "remove-predicated-type": "remove_predicated_type:RemovePredicatedType",
}
