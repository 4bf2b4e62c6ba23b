"""Random programs and arrays, checked against native execution. See docs/testing.md."""
