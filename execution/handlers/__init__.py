"""The interpreter's handlers: one module for each dialect, loaded when its first op is met.

Arithmetic that is a row of the op table needs none.
"""
