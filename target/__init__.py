"""The array, its ops and its instruction format. Free of xDSL."""
