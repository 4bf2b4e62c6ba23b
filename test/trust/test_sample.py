from pathlib import Path

import pytest

from trust.cases import KINDS, Case, Fault, check, random_case
from trust.choices import Choices, shrink

FOUND = Path(__file__).parent / "found"


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(KINDS)))
def test_random_programs(seed: int, kind: str) -> None:
    check(random_case(Choices(seed), kind), compiles=seed % 4 == 0 or kind == "no tokens")


@pytest.mark.parametrize("name", sorted(path.name for path in FOUND.iterdir()))
def test_cases_that_once_failed(name: str) -> None:
    check(Case.read(FOUND / name))


def test_a_wrong_result_is_a_fault() -> None:
    case = random_case(Choices([]))
    wrong = case.program._replace(text=case.program.text.replace("3 * t", "4 * t"))
    with pytest.raises(Fault, match=r"reading: wrong result: .*results\[0\]"):
        check(case._replace(program=wrong))


def test_shrinking_keeps_the_failure_and_drops_the_rest() -> None:
    def replay(source: int | list[int]) -> Choices | None:
        choices = Choices(source)
        return choices if "switch" in random_case(choices).program.text else None

    first = next(filter(None, map(replay, range(500))))
    small = shrink(first, replay, 500)
    assert replay(small.made) and len(small.made) < len(first.made) / 2
