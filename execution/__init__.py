"""The IR interpreter and the cycle-accurate simulator."""
