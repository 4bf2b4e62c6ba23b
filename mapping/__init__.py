"""Places and routes a dataflow graph on an array. Free of xDSL."""
