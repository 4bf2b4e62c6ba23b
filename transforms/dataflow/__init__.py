"""From the Neura dialect with branches to one predicated graph, ready to map."""

PASSES = {
    "promote-input-arg-to-const": "promote_arguments:PromoteInputArgToConst",
    "fold-constant": "fold_constant:FoldConstant",
    "canonicalize-return": "canonicalize_return:CanonicalizeReturn",
    "canonicalize-live-in": "live_in:CanonicalizeLiveIn",
    "leverage-predicated-value": "predicated_values:LeveragePredicatedValue",
    "transform-ctrl-to-data-flow": "ctrl_to_data_flow:TransformCtrlToDataFlow",
    "order-memory-accesses": "ctrl_to_data_flow:OrderMemoryAccesses",
    "simplify-data-flow": "simplify:SimplifyDataFlow",
    "split-exit-tests": "exit_tests:SplitExitTests",
    "insert-ctrl-mov": "insert_data_mov:InsertCtrlMov",
    "insert-data-mov": "insert_data_mov:InsertDataMov",
}
