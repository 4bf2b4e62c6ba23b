# A mesh without one inner tile, one edge tile and one corner.
per_cgra_defaults: {rows: 4, columns: 4, ctrl_mem_items: 32}
tile_defaults: {num_registers: 32}
tile_overrides:
  - {tile_x: 1, tile_y: 1, existence: false}
  - {tile_x: 3, tile_y: 2, existence: false}
  - {tile_x: 0, tile_y: 3, existence: false}
