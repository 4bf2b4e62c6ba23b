# The benchmark array with no counters, indexed accesses, vector units or fused units.
# An integer multiply-add needs no unit of its own: any tile with `mul` and `add` runs it.
per_cgra_defaults: {rows: 4, columns: 4, ctrl_mem_items: 32, base_topology: mesh}

tile_defaults:
  num_registers: 32
  fu_types: [add, mul, div, fadd, fmul, fdiv, logic, cmp, sel, type_conv, shift, grant, phi,
             constant, return, alloca]

tile_overrides:
  - tile_x: 0
    tile_y: 0
    fu_types: &with_memory
      [add, mul, div, fadd, fmul, fdiv, logic, cmp, sel, type_conv, shift, grant, phi,
       constant, return, alloca, mem]
  - {tile_x: 0, tile_y: 1, fu_types: *with_memory}
  - {tile_x: 0, tile_y: 2, fu_types: *with_memory}
  - {tile_x: 0, tile_y: 3, fu_types: *with_memory}
  - {tile_x: 1, tile_y: 0, fu_types: *with_memory}
  - {tile_x: 2, tile_y: 0, fu_types: *with_memory}
  - {tile_x: 3, tile_y: 0, fu_types: *with_memory}
