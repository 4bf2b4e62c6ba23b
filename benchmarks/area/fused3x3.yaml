# A torus with fused ops, iterative units and a shallow control memory.
per_cgra_defaults:
  rows: 3
  columns: 3
  base_topology: torus
  ctrl_mem_items: 10
  word_bits: 32
  memory: {banks: 4, capacity: 32768}
  instruction: {arguments: 16, results: 4, fused_grants: 2}
host: {bus_bits: 32}
fusion: {strategies: [default_heterogeneous]}
multi_cycle: {latencies: {mul: 3, mul_add: 3, div: 12, fmul: 3, load: 2}, pipelined: [fmul, load]}
tile_defaults:
  num_registers: 12
  fu_types: [add, mul, div, fmul, logic, cmp, sel, shift, phi, grant, return, counter, mem, complex]
