"""The domain of a case: whether it holds a point, and seeded rational points inside it."""

from fractions import Fraction

from tests.differential.arithmetic import Arithmetic, Undefined
from tests.differential.formulas import LENGTH, entries, inequalities

DIGITS = 60
DRAWS_FOR_A_GROUP = 60
DRAWS_FOR_A_POINT = 3
LONGEST = 40
# Longer vectors repeat two values, which keeps their Hessians cheap.
MOST_DISTINCT_ENTRIES = 5
ROUND_NUMBERS = tuple(map(Fraction, ("0", "1", "-1", "2", "-2", "1/2", "-1/2", "3")))


class Region:
    """The points at which the stated inequalities hold, and `formula` is real and smooth.

    Args:
        groups: Lists of scalar names. The names of one list are drawn at one scale.
        vectors: The names of vectors.
        values: Parameters with known values.
    """

    def __init__(self, domain, groups, vectors, values, formula=None):
        self.conditions = inequalities(domain, values)
        self.groups, self.vectors, self.values, self.formula = groups, vectors, values, formula
        self.names = [*(name for group in groups for name in group), *vectors]
        known = [len(value) for value in values.values() if type(value) is tuple]
        possible = known[:1] or (range(1, LONGEST + 1) if vectors else [1])
        self.lengths = [n for n in possible if self._allows({**values, LENGTH: Fraction(n)})]

    def contains(self, point, digits=DIGITS):
        arithmetic = Arithmetic(digits, smooth=self.formula is not None)
        return all(c.holds(point, arithmetic) for c in self.conditions) and (
            self.formula is None or type(self.formula(point, arithmetic)) is not Undefined
        )

    def completed(self, point):
        """A point that symgeo gave, with d and the known values; None if it is not a point."""
        point = {**point, **self.values}
        lengths = {len(value) for value in point.values() if type(value) is tuple}
        shaped = all(
            name in point and (type(point[name]) is tuple) == (name in self.vectors)
            for name in self.names
        )
        if not shaped or len(lengths) > 1 or 0 in lengths:
            return None
        return {**point, LENGTH: Fraction(lengths.pop())} if lengths else point

    def draw(self, rng, length, keeping=None):
        """A point inside that has the values in `keeping`, or None if none turns up."""
        start = {LENGTH: Fraction(length), **self.values, **(keeping or {})}
        # Coordinates come last, so that they are fitted to the parameters.
        pending = [g for g in (*self.groups, *([v] for v in self.vectors)) if g[0] not in start]
        for _ in range(DRAWS_FOR_A_POINT):
            point = start
            for group in pending:
                accepts = self.contains if group is pending[-1] else self._allows
                trials = (
                    {**point, **self._draw_group(rng, group, length)}
                    for _ in range(DRAWS_FOR_A_GROUP)
                )
                if (point := next(filter(accepts, trials), None)) is None:
                    break
            else:
                return point
        return None

    def near_edge(self, rng, point, names, halvings):
        """Walk towards a random point, and stop just short of the edge if it is in the way."""
        other = self._draw_group(rng, names, int(point[LENGTH]))
        inside, outside = point, {**point, **other}
        if self.contains(outside):
            return outside
        for _ in range(halvings):
            middle = between(inside, outside, Fraction(1, 2))
            inside, outside = (middle, outside) if self.contains(middle) else (inside, middle)
        return inside

    def _allows(self, partial):
        """Whether the conditions hold whose names all have values."""
        ready = (c for c in self.conditions if c.margin.names <= partial.keys())
        return all(condition.holds(partial, Arithmetic(DIGITS)) for condition in ready)

    def _draw_group(self, rng, group, length):
        if group[0] not in self.vectors:
            return dict(zip(group, random_numbers(rng, len(group))))
        if length <= MOST_DISTINCT_ENTRIES:
            return {group[0]: random_numbers(rng, length)}
        first, second = random_numbers(rng, 2)
        split = rng.choice((1, length // 2))
        return {group[0]: (first,) * split + (second,) * (length - split)}


def random_numbers(rng, count):
    """Numbers that share a scale and mostly a sign, as those in a narrow domain must."""
    style = rng.random()
    if style < 0.1:
        return tuple(rng.choice(ROUND_NUMBERS) for _ in range(count))
    if style < 0.55:
        scale, spread = rng.uniform(0.1, 3), 0.4
    else:
        scale, spread = 10 ** rng.uniform(-2.5, 1.3), rng.choice((0.2, 1))
    signs = rng.choice(((1,), (1,), (-1,), (1, -1)))
    sizes = (scale * rng.lognormvariate(0, spread) for _ in range(count))
    return tuple(rng.choice(signs) * Fraction(f"{size:.4g}") for size in sizes)


def between(first, second, share):
    """The point that lies this share of the way from one point to another."""

    def mixed(a, b):
        return tuple(map(mixed, a, b)) if type(a) is tuple else a + share * (b - a)

    return {name: mixed(value, second[name]) for name, value in first.items()}


def shown(point):
    """A point, for a message."""

    def written(value):
        listed = ", ".join(
            str(x) if type(x) is Fraction and x.denominator < 10**6 else f"{float(x):.12g}"
            for x in entries(value)
        )
        return f"({listed})" if type(value) is tuple else listed

    return ", ".join(f"{name} = {written(x)}" for name, x in point.items() if name != LENGTH)
