"""The files that describe an array: two readers and a writer."""
