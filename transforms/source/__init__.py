"""From a whole file to the one function that is compiled."""

PASSES = {
    "lower-high-level-ops": "high_level:LowerHighLevelOps",
    "record-outputs": "record_outputs:RecordOutputs",
    "select-function": "select_function:SelectFunction",
}
