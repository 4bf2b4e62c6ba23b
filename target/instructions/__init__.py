"""The instruction format: its model, its YAML and assembly writers, and its validating reader."""
