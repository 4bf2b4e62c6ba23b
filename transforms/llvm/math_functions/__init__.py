"""The math library, as straight-line arithmetic.

Except for rounding, every function computes in double precision. `single` says that the argument
came from, and the result goes to, an f32: then shorter polynomials do, and neither overflow nor
subnormal numbers need care.
"""
