"""Whether a potential is concave, regular and on a convex domain, by looking at many points."""

import random
from fractions import Fraction

from tests.differential.arithmetic import Arithmetic
from tests.differential.calculus import Local, OutOfReachError
from tests.differential.cases import SYMBOLIC_ALPHA, declared
from tests.differential.formulas import LENGTH, Formula, entries
from tests.differential.outcomes import Failure, Fault
from tests.differential.regions import DIGITS, Region, between, shown

SHORT_LENGTHS = (2, 1, 3, 2, 4)
SEGMENTS = 24
LONG_SEGMENTS = 2
EDGE_HALVINGS = 10
SAMPLE_DIGITS = (60, 200, 600)
COUNTEREXAMPLE_DIGITS = (200, 400, 1200)
SAMPLE_CUTS = 2
COUNTEREXAMPLE_CUTS = 240
# Further out, or nearer to 0, a metric can be too small for any precision to tell it from zero.
MODERATE_SIZES = (0.05, 4)

SIGNS = {"concavity": Local.concavity_sign, "regularity": Local.regularity_sign}
CONVEX_DOMAIN = "convex_domain"
HYPOTHESES = (*SIGNS, CONVEX_DOMAIN)


class PotentialJudge:
    """The judge's own view of one potential, against which it holds a report.

    Attributes:
        violations: For each hypothesis that was seen to fail, where.
        truth: Whether g was positive definite at every point, or None if no point was found.
    """

    def __init__(self, potential):
        parameters = declared(potential.parameters)
        values, scalars, domain = parameters.values, parameters.scalars, potential.domain
        if potential.alpha == SYMBOLIC_ALPHA:
            scalars, domain = ["alpha", *scalars], f"alpha > 0, {domain}"
        else:
            values = {**values, "alpha": Fraction(potential.alpha)}
        self.is_explicit = potential.coords is not None
        self.coords = potential.coords.split() if self.is_explicit else ["theta"]
        self._phi = Formula(potential.formula, values)
        groups = [[name] for name in scalars] + [self.coords] * self.is_explicit
        vectors = [] if self.is_explicit else [*parameters.vectors, "theta"]
        self.region = Region(domain, groups, vectors, values, self._phi)
        self.rng = random.Random(str(potential))
        self.violations = {}
        self.has_points = False
        for first, second in self._segments():
            self.has_points = True
            self._inspect(first, second)
        self.truth = "concavity" not in self.violations if self.has_points else None

    def local(self, point, digits=DIGITS):
        return Local(self._phi, self.coords, point, digits)

    def draw_beside(self, point):
        """Another point with the same length and parameters, or None."""
        kept = {name: value for name, value in point.items() if name not in self.coords}
        return self.region.draw(self.rng, int(point[LENGTH]), kept)

    def is_moderate(self, point):
        low, high = MODERATE_SIZES
        sizes = (abs(x) for name in self.region.names for x in entries(point[name]) if x)
        return all(low < size < high for size in sizes)

    def failures(self, answers):
        """What is wrong with the verdicts of a report, given by name."""
        flaws = []
        for name, (status, counterexample) in answers.items():
            if status == "proved" and name in self.violations:
                flaws.append(f"{name} is proved, but fails at {self.violations[name]}")
            if status == "refuted" and (flaw := self._flaw(name, counterexample or {})):
                flaws.append(f"{name} is refuted at {shown(counterexample or {})}, but {flaw}")
        theorems = [n for n, a in answers.items() if n not in HYPOTHESES and a.status == "proved"]
        if theorems and (status := answers["concavity"].status) != "proved":
            flaws.append(f"concavity is {status}, but {theorems[0]} is proved")
        return [Failure(Fault.WRONG_VERDICT, flaw) for flaw in flaws]

    def _segments(self):
        allowed = self.region.lengths
        if not allowed:
            return
        short = [n for n in SHORT_LENGTHS if n in allowed] or allowed[:1]
        # A weight that is too large for the length shows first at the longest.
        lengths = [short[i % len(short)] for i in range(SEGMENTS)] + allowed[-1:] * LONG_SEGMENTS
        for length in lengths:
            if first := self.region.draw(self.rng, length):
                yield first, self.draw_beside(first) or first

    def _inspect(self, first, second):
        points = [first, second]
        if first[LENGTH] <= max(SHORT_LENGTHS):
            points.append(self.region.near_edge(self.rng, first, self.coords, EDGE_HALVINGS))
        for point in points:
            for name in SIGNS.keys() - self.violations.keys():
                sign = self._sign(name, point, SAMPLE_DIGITS)
                if sign == -1 or (sign == 0 and self.is_moderate(point)):
                    self.violations[name] = shown(point)
        if CONVEX_DOMAIN not in self.violations and (gap := self._gap(first, second, SAMPLE_CUTS)):
            self.violations[CONVEX_DOMAIN] = f"{shown(gap)}, between two of its points"

    def _sign(self, name, point, precisions):
        """A sign, or None if out of reach. Only a positive one is taken without a second look."""
        sign = None
        for digits in precisions:
            previous = sign
            try:
                sign = SIGNS[name](self.local(point, digits))
            except OutOfReachError:
                sign = None
            if sign == 1 or sign == previous == -1:
                break
        return sign

    def _gap(self, first, second, cuts):
        """A point outside the domain, on the segment between two points."""
        shares = {Fraction(k, cuts) for k in range(1, cuts)}
        # A hole may be a single point, as in log(x^2). It is where a subexpression changes sign.
        arithmetic = Arithmetic(DIGITS)
        for formula in (self._phi, *(c.margin for c in self.region.conditions)):
            for a, b in zip(formula.parts(first, arithmetic), formula.parts(second, arithmetic)):
                if type(a) is type(b) is Fraction and a * b < 0:
                    shares.add(a / (a - b))
        points = (between(first, second, share) for share in sorted(shares))
        return next((point for point in points if not self.region.contains(point)), None)

    def _flaw(self, name, counterexample):
        if name not in HYPOTHESES:
            return "it is a theorem"
        primed = {x: counterexample.get(f"{x}prime") for x in self.coords}
        given = [counterexample, *[{**counterexample, **primed}] * (name == CONVEX_DOMAIN)]
        points = [self.region.completed(point) for point in given]
        if any(point is None or None in point.values() for point in points):
            return "that does not give each name a value of its shape"
        if not all(self.region.contains(point, COUNTEREXAMPLE_DIGITS[0]) for point in points):
            return "that is outside the domain"
        if name == CONVEX_DOMAIN:
            return "" if self._gap(*points, COUNTEREXAMPLE_CUTS) else "the segment stays inside"
        return "it holds there" if self._sign(name, *points, COUNTEREXAMPLE_DIGITS) == 1 else ""
