"""For `neura export`: one function and one input, to a graph that another target can run."""

PASSES = {
    "bind-arguments": "bind_arguments:BindArguments",
    "flatten-memory": "flatten_memory:FlattenMemory",
    "promote-integers": "promote_integers:PromoteIntegers",
    "make-order-physical": "physical_order:MakeOrderPhysical",
    "legalize-opcodes": "legalize_opcodes:LegalizeOpcodes",
}
