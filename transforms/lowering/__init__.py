"""From the stock dialects to the Neura dialect, inside what is meant for the array."""

PASSES = {
    "assign-accelerator": "assign_accelerator:AssignAccelerator",
    "lower-to-cfg": "to_cfg:LowerToCfg",
    "lower-llvm-to-neura": "llvm_to_neura:LowerLlvmToNeura",
    "lower-arith-to-neura": "arith_to_neura:LowerArithToNeura",
    "lower-memref-to-neura": "memref_to_neura:LowerMemrefToNeura",
    "lower-builtin-to-neura": "arith_to_neura:LowerBuiltinToNeura",
    "canonicalize-cast": "canonicalize_cast:CanonicalizeCast",
    "fold-addresses": "fold_addresses:FoldAddresses",
}
