"""The neura-opt and neura commands, the report and the lit configuration."""
