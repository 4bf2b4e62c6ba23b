multi_cgra_defaults: {rows: 1, columns: 1, base_topology: mesh}
per_cgra_defaults:
  rows: 2
  columns: 2
  base_topology: mesh
  ctrl_mem_items: 20
  word_bits: 32
  memory: {banks: 4, capacity: 8192}
  instruction: {operands: 5, literals: 3, argument_slots: 4, arguments: 64, results: 16, indices: 3, stride_bits: 20,
    offset_bits: 20, counters: 8, prologue: 63, fused_grants: 4}
host: {bus_bits: 64}
tile_defaults:
  num_registers: 64
  fu_types: [add, alloca, cmp, constant, counter, div, extract_predicate, fadd, fadd_fadd, fdiv, fmul,
    fmul_fadd, grant, logic, loop_control, mem, mem_indexed, mul, phi, return, sel, shift, type_conv,
    vfmul]
link_defaults: {latency: 1}
