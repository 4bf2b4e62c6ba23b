"""Tests run with the settings of the commands, which save time on IR and on small NumPy arrays."""

from neura.tools import collect_rarely

collect_rarely()
