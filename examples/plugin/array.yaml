# A 4 x 4 mesh in which one tile has the new unit, and nothing else.
tile_defaults:
  fu_types: [add, mul, logic, shift, cmp, sel, type_conv, mem, mem_indexed, phi, grant, return,
             constant, counter, extract_predicate]
tile_overrides:
  - {tile_x: 1, tile_y: 2, fu_types: [absdiff]}
