"""From a dataflow graph to instructions: latencies, mapping and code generation."""

PASSES = {
    "init-exec-latency": "init_exec_latency:InitExecLatency",
    "legalize-instructions": "legalize.instructions:LegalizeInstructions",
    "map-to-accelerator": "map_to_accelerator:MapToAccelerator",
    "verify-mapping": "verify_mapping:VerifyMapping",
    "generate-code": "generate_code.generate_code:GenerateCode",
}
