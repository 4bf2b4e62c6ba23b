multi_cgra_defaults: {rows: 1, columns: 1, base_topology: mesh}
per_cgra_defaults: {rows: 2, columns: 4, base_topology: mesh, ctrl_mem_items: 20}
tile_defaults:
  num_registers: 64
  fu_types: [add, alloca, cmp, constant, counter, div, extract_predicate, fadd, fadd_fadd, fdiv, fmul,
    fmul_fadd, grant, logic, loop_control, mem, mem_indexed, mul, phi, return, sel, shift, type_conv,
    vfmul]
link_defaults: {latency: 1, bandwidth: 32}
