{"per_cgra_defaults": {"ctrl_mem_items": 128, "word_bits": 32}}
