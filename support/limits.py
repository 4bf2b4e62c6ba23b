"""Sizes past which input is refused. All stand well above real use."""

MAX_FILE_BYTES = 64 * 2**20
"""Of a source, not counting its weights."""
MAX_WEIGHT_BYTES = 768 * 2**20
"""Of a model. A run holds them beside its tensors."""
MAX_IMPORT_SECONDS = 1800
MAX_NESTING = 64
MAX_OPS = 200_000
MAX_AFFINE_TERMS = 256
"""The names and numbers in one affine expression."""
MAX_ACCESS_PAIRS = 250_000
"""The ordered pairs of accesses in one kernel that may touch the same byte."""
MAX_TILES = 4096
MAX_MEMORY_BYTES = 2**30
"""Of the program that the interpreter or the simulator runs."""
MAX_NATIVE_SECONDS = 10
"""The CPU time of one native run of a source that is checked."""
MAX_PATTERN_OPS = 16
MAX_GLOBAL_BYTES = 256 * 2**20
MAX_LLVM_TOKENS = 5_000_000
MAX_INTEGER_BITS = 256
MAX_LANES = 1024
MAX_TYPE_PARTS = 10_000
"""The fields and element types of one LLVM type, with named structs written out."""
MAX_II = 4096
MAX_LATENCY = 256
MAX_BANKS = 1024
MAX_BUS_BITS = 4096
MAX_RTL_MEMORY_BYTES = 16 * 2**20
"""Of a scratchpad that is generated as hardware."""
MAX_IMAGE_BYTES = 16 * 2**20
"""Of the memory of an export, which is written as text."""
MAX_REGISTERS = 1000
"""Of one tile. A register's id in a mapping is 1000 * tile + its number."""
MAX_TRACE_CHANGES = 20_000_000
MAX_SYNTHESIZED_TILES = 256
MAX_SYNTHESIZED_CROSSINGS = 1024
"""The tiles of a CGRA that reach memory, times its banks."""
MAX_SWEEP_ARRAYS = 10_000
MAX_SEARCH_ARRAYS = 1_000
DEFAULT_MAX_STEPS = 200_000_000
"""The ops after which the interpreter takes a run to be endless, unless told otherwise."""
DEFAULT_MAX_CYCLES = 50_000_000
"""The same for the simulator."""
DEFAULT_MAX_NATIVE_CYCLES = 5_000_000_000
"""Once it runs native code. Those that Python runs may then be `DEFAULT_MAX_STEPS` of them."""
