# The benchmark array: a 4 x 4 mesh with memory on the left column and the bottom row.
per_cgra_defaults: {rows: 4, columns: 4, ctrl_mem_items: 32, base_topology: mesh}

tile_defaults:
  num_registers: 32
  fu_types: [add, mul, div, fadd, fmul, fdiv, logic, cmp, sel, type_conv, shift, vfmul, fadd_fadd,
             fmul_fadd, grant, phi, constant, return, alloca, loop_control, counter,
             extract_predicate]

tile_overrides:
  - tile_x: 0
    tile_y: 0
    fu_types: &with_memory
      [add, mul, div, fadd, fmul, fdiv, logic, cmp, sel, type_conv, shift, vfmul, fadd_fadd,
       fmul_fadd, grant, phi, constant, return, alloca, loop_control, counter, extract_predicate,
       mem, mem_indexed]
  - {tile_x: 0, tile_y: 1, fu_types: *with_memory}
  - {tile_x: 0, tile_y: 2, fu_types: *with_memory}
  - {tile_x: 0, tile_y: 3, fu_types: *with_memory}
  - {tile_x: 1, tile_y: 0, fu_types: *with_memory}
  - {tile_x: 2, tile_y: 0, fu_types: *with_memory}
  - {tile_x: 3, tile_y: 0, fu_types: *with_memory}
