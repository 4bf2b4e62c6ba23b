"""The math library, as straight-line arithmetic.

Each function is defined once, as a formula. --expand-math writes its steps as ops, and the
interpreter, constant folding and `call-<name>` units run the same steps, so all give the same bits
on every machine.

Most formulas compute in double precision. `single` says that the arguments came from, and the
result goes to, an f32: then shorter polynomials do, and neither overflow nor subnormal numbers need
care. The error before the last rounding is under half a unit in the last place. So the result is
one of the two floats around the true value, and is that value whenever it is a float.

An array with 32-bit words has no doubles. There an f32 function takes the path of the f64 one, in
pairs of f32, with the constants that `by_type` picks.
"""
