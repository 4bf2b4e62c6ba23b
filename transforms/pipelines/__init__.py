"""Named sequences of passes."""

PASSES = {
    "lower-to-data-flow": "data_flow:LowerToDataFlow",
    "neura-conversion": "neura_conversion:NeuraConversion",
    "taskflow-conversion": "taskflow_conversion:TaskflowConversionPass",
}
