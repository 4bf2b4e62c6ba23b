per_cgra_defaults:
  memory: {banks: 8, capacity: 32768}
