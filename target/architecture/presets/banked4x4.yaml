# The benchmark array as it could be built: 32-bit words, a banked scratchpad and a host bus.
per_cgra_defaults:
  rows: 4
  columns: 4
  ctrl_mem_items: 32
  base_topology: mesh
  word_bits: 32
  memory: {banks: 8, interleave_bytes: 4, capacity: 262144}

host: {bus_bits: 64}

multi_cycle:
  latencies: {load: 2, div: 8, fdiv: 8}
  pipelined: [load, div, fdiv]

tile_defaults:
  num_registers: 32
  fu_types: [add, mul, fadd, fmul, logic, cmp, sel, type_conv, shift, fadd_fadd, fmul_fadd, grant,
             phi, constant, return, counter, extract_predicate]

tile_overrides:
  - tile_x: 0
    tile_y: 0
    fu_types: &with_memory
      [add, mul, fadd, fmul, logic, cmp, sel, type_conv, shift, fadd_fadd, fmul_fadd, grant,
       phi, constant, return, counter, extract_predicate, mem, mem_indexed]
  - {tile_x: 0, tile_y: 1, fu_types: *with_memory}
  - {tile_x: 0, tile_y: 2, fu_types: *with_memory}
  - {tile_x: 0, tile_y: 3, fu_types: *with_memory}
  - {tile_x: 1, tile_y: 0, fu_types: *with_memory}
  - {tile_x: 2, tile_y: 0, fu_types: *with_memory}
  - {tile_x: 3, tile_y: 0, fu_types: *with_memory}
  - tile_x: 2
    tile_y: 2
    fu_types:
      [add, mul, fadd, fmul, logic, cmp, sel, type_conv, shift, fadd_fadd, fmul_fadd, grant,
       phi, constant, return, counter, extract_predicate, div, fdiv]
