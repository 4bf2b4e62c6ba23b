"""Random programs and arrays, checked against native execution. See docs/development.md."""
