"""The ways to make up an input, in the order in which they are worth trying."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, count
from random import Random
from typing import NamedTuple

from .values import Style

FIRST_SIZE = 43
"""It gives a loop that is unrolled by up to 16 two rounds and, being prime, a remainder."""
LARGEST_SIZE = 2**20
"""A number in the program above this is not taken for a size."""

SIGNED = Style(range(-50, 51))
POSITIVE = Style(range(1, 8))
_BITS = Style(range(2))
_SORTED = Style(range(3), slope=3)
_WIDE = Style(range(-(2**15), 2**15))
_ONES = Style((1,))


class Recipe(NamedTuple):
    scalars: tuple[int, ...]
    """The integer arguments, then the integer globals that are not arrays."""
    size: int
    """Each size of a memref that its type leaves open."""
    data: Style
    indices: Style
    """For the objects whose contents go into addresses or loop bounds."""
    exception: tuple[int, Style] | None = None
    """The number of one object with a style of its own."""
    sharing: tuple[tuple[int, ...], int] | None = None
    """Plain pointers that share a buffer, and the bytes from each to the next."""
    overrides: bool = False
    """Whether globals get new contents even if the source initializes them."""

    def sized(self, size: int, order: int = -1) -> Recipe:
        """With scalars up to `size` that fall (order -1), are equal (0), or rise (1)."""
        number = len(self.scalars)
        step = min(2, size // (2 * number or 1)) * abs(order)
        scalars = tuple(size - step * k for k in range(number))
        sharing = self.sharing and (self.sharing[0], 8 * size)
        return self._replace(scalars=scalars[:: -order or 1], size=size, sharing=sharing)


class FunctionFacts(NamedTuple):
    """What the recipes for one function have to go by."""

    scalars: int
    objects: int
    plain_pointers: Sequence[int]
    ranges: Sequence[tuple[int, int]]
    """Pairs of pointers of which the second seems to mark the end of the first's data."""
    numbers: Sequence[int]
    """Those that the program states, from the smallest."""
    extents: Sequence[int]
    """The stated sizes of its arrays."""
    row: int
    """Its shortest row. A size beyond that may stray into the next row without any trap."""


def opening_recipes(facts: FunctionFacts) -> list[list[Recipe]]:
    """For ever smaller sizes, ever tamer data."""
    first, groups = min(FIRST_SIZE, facts.row), []
    fitting = sorted({extent for extent in facts.extents if 4 < extent < first})[-2:]
    for size in sorted({first, *fitting, min(first, 13), 4, 1, 0}, reverse=True):
        base = Recipe((0,) * facts.scalars, size, SIGNED, Style(range(max(size, 1)))).sized(size)
        if facts.ranges:
            base = base._replace(sharing=(facts.ranges[0], 8 * size))
        positive = base._replace(data=POSITIVE)
        recipes = [
            *([base] if size > 4 else []),
            positive,
            positive.sized(size, 0),
            positive._replace(indices=POSITIVE),
            positive._replace(indices=_SORTED),
            positive._replace(indices=POSITIVE, size=8 * size),
            base._replace(data=_BITS, indices=_BITS),
            base._replace(data=_ONES, indices=_ONES),
            positive._replace(sharing=None),
        ]
        groups.append(list(dict.fromkeys(recipes)))
    return groups


def further_recipes(
    corpus: Sequence[Recipe], facts: FunctionFacts, random: Random
) -> Iterator[Recipe]:
    """Variations on recipes that were of use, which the caller goes on adding to `corpus`.

    Those of each kind take turns, since it is not known which kind a program needs.
    """
    base = corpus[0]
    kinds = [
        _with_sizes(base, facts),
        _with_sharing(base, facts),
        _with_styles(base, facts),
        _with_stated_scalars(base, facts),
        (_mutated(random.choice(corpus), facts, random) for _ in count()),
    ]
    while kinds:
        if (recipe := next(kinds[0], None)) is not None:
            yield recipe
            kinds.append(kinds[0])
        del kinds[0]


def _sizes(base: Recipe, facts: FunctionFacts) -> list[int]:
    """Sizes that reach loops which start late, and other remainders."""
    stated = [abs(n) + FIRST_SIZE for n in facts.numbers if 16 < abs(n) <= LARGEST_SIZE]
    bounded = [extent - k for extent in facts.extents for k in (0, 1)]
    nearby = [base.size - 1, 2 * base.size + 3, 3, FIRST_SIZE]
    return [
        size
        for size in dict.fromkeys([*nearby[:1], *stated[-4:], *bounded, *nearby, 331, 1])
        if size > 0
    ]


def _with_sizes(base: Recipe, facts: FunctionFacts) -> Iterator[Recipe]:
    sizes = _sizes(base, facts)
    yield base.sized(sizes[0])
    if facts.scalars > 1:  # as for a loop from one to another, or a window that slides
        yield from (_with_scalar(base, k, 3) for k in range(facts.scalars))
    yield from map(base.sized, sizes)
    if facts.scalars > 1:
        yield from (base.sized(base.size, order) for order in (1, 0))
        yield from (_with_scalar(base, k, size) for size in sizes for k in range(facts.scalars))


def _with_scalar(base: Recipe, number: int, value: int) -> Recipe:
    scalars = (*base.scalars[:number], value, *base.scalars[number + 1 :])
    size = max(base.size, value) if value <= LARGEST_SIZE else base.size
    return base._replace(scalars=scalars, size=size)


def _with_stated_scalars(base: Recipe, facts: FunctionFacts) -> Iterator[Recipe]:
    """For the branches that a mode or a flag selects."""
    for value in dict.fromkeys([0, 1, *reversed(facts.numbers), -1]):
        yield from (_with_scalar(base, k, value) for k in range(facts.scalars))


def _styles(facts: FunctionFacts) -> list[Style]:
    stated = Style(tuple(sorted({n + k for n in (0, *facts.numbers) for k in (-1, 0, 1)})))
    return [POSITIVE, Style(range(FIRST_SIZE, 2 * FIRST_SIZE)), stated, _BITS, _WIDE, SIGNED]


def _with_styles(base: Recipe, facts: FunctionFacts) -> Iterator[Recipe]:
    yield from (base._replace(data=style) for style in _styles(facts))
    yield base._replace(overrides=True)
    yield from (base._replace(indices=style) for style in (_SORTED, *_styles(facts)[1:3]))
    for style in (SIGNED, *_styles(facts)[1:3]):
        yield from (base._replace(exception=(k, style)) for k in range(facts.objects))


def _with_sharing(base: Recipe, facts: FunctionFacts) -> Iterator[Recipe]:
    """For pointers that mark both ends of a range, and for code that handles overlap."""
    pointers = facts.plain_pointers
    for group in (tuple(pointers), *combinations(pointers, 2)) if len(pointers) > 1 else ():
        for sharing in ((group, 8), (group[::-1], 8), (group, 8 * base.size), (group, 0)):
            yield base._replace(sharing=sharing)


def _mutated(recipe: Recipe, facts: FunctionFacts, random: Random) -> Recipe:
    for _ in range(random.randint(1, 3)):
        if facts.scalars and random.random() < 0.8:
            number, far = random.randrange(facts.scalars), _sizes(recipe, facts)
            near = [recipe.scalars[number] - 1, recipe.scalars[number] // 2]
            values = random.choice([near, near, [0, 1, 2], far, [0, *facts.numbers]])
            recipe = _with_scalar(recipe, number, random.choice(values))
        else:
            exception = (random.randrange(facts.objects or 1), random.choice(_styles(facts)))
            recipe = recipe._replace(exception=exception, overrides=random.random() < 0.25)
    return recipe
