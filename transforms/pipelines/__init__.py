"""Named sequences of passes. `stages.py` shows all that `neura compile` runs."""

PASSES = {
    "lower-to-data-flow": "data_flow:LowerToDataFlow",
    "neura-conversion": "neura_conversion:NeuraConversion",
    "run-stages": "compile:RunStages",
    "taskflow-conversion": "taskflow_conversion:TaskflowConversionPass",
    "tosa-to-affine-conversion": "tosa_conversion:TosaToAffineConversion",
    "tosa-to-taskflow-conversion": "tosa_conversion:TosaToTaskflowConversion",
}
