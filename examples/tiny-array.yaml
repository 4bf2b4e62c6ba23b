# Four integer tiles with banks and a host bus, whose hardware builds in seconds.
per_cgra_defaults:
  rows: 2
  columns: 2
  ctrl_mem_items: 16
  word_bits: 32
  memory: {banks: 4, capacity: 8192}
  instruction: {counters: 4, results: 4, arguments: 8, fused_grants: 2}
host: {bus_bits: 64}
multi_cycle: {latencies: {load: 2, div: 3}, pipelined: [load, div]}
fusion: {patterns: [{ops: [phi, neura.add], latency: 1}]}
tile_defaults: {num_registers: 16, fu_types: [add, cmp, logic, phi, grant, constant, return, counter, extract_predicate, mem, mem_indexed]}
tile_overrides: [{tile_x: 1, tile_y: 1, fu_types: [add, cmp, logic, phi, grant, constant, return, counter, extract_predicate, mul, div, sel, complex]}]
