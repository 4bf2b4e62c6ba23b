"""SAT models of a mapping: tiles and times alone, or with routes and registers."""
