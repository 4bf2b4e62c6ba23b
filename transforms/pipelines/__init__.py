"""Named sequences of passes."""

PASSES = {
    "lower-to-data-flow": "data_flow:LowerToDataFlow",
    "neura-conversion": "conversions:NeuraConversion",
    "taskflow-conversion": "conversions:TaskflowConversion",
}
