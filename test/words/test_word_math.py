"""f32 math functions on an array that has no doubles."""

import pytest
from helpers import transform
from math_accuracy import WORDS, program, random_rows, special_rows, values, worst

from neura.target.special import EXACT_FUNCTIONS, SPECIAL_FUNCTIONS


@pytest.mark.parametrize("name", SPECIAL_FUNCTIONS)
def test_expansions_keep_their_accuracy_in_words(name: str) -> None:
    ops = transform(program(name, "f32"), "--expand-math", WORDS).walk()
    assert not {"f64", "i64"} & {str(type) for op in ops for type in op.result_types}
    rows = [*special_rows(name, "f32"), *random_rows(name, "f32", 100)]
    error, row = worst(name, "f32", rows, values(name, "f32", rows, array=WORDS))
    assert error <= 0.5 if name in EXACT_FUNCTIONS else error < 1, row
