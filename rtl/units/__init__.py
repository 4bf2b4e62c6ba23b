"""The arithmetic of a tile, bit-equal with the op table. Start at `alu.py`."""
