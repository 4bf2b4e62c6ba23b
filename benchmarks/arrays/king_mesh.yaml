# Eight neighbours for each inner tile, and every plain unit everywhere.
per_cgra_defaults: {rows: 4, columns: 4, base_topology: king_mesh, ctrl_mem_items: 32}
tile_defaults: {num_registers: 32}
