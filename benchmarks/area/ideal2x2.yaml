# Every default but the size: 64-bit words, all units, and no banks or bus.
per_cgra_defaults: {rows: 2, columns: 2}
