{"per_cgra_defaults": {"rows": 2, "columns": 2, "ctrl_mem_items": 4}}
