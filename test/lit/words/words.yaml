per_cgra_defaults: {rows: 4, columns: 4, word_bits: 32}
