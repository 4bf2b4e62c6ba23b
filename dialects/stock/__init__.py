"""The syntax that xDSL lacks, or has otherwise than MLIR, in the stock dialects."""
