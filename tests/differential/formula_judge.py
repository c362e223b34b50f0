"""Whether derived formulas, read as text, and a generated module agree with the definitions."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from tests.differential.arithmetic import Arithmetic, Undefined
from tests.differential.calculus import OutOfReachError, moved
from tests.differential.formulas import LENGTH, Formula, inequalities
from tests.differential.outcomes import Failure, Fault
from tests.differential.regions import DIGITS, random_numbers, shown

PREFERRED_LENGTHS = (2, 3)
DRAWS = 12
POINTS = 3
DUAL_DRAWS = 16
# T⁻¹(η) may lie within exp(−η/weight) of the edge, where rounding would put it outside.
EDGE_DIGITS = 1500
LARGEST_RESOLVED_ETA = 10
# A point is well conditioned if these stay between SMALLEST and its reciprocal.
SMALLEST = 1e-3


class Tolerance(NamedTuple):
    relative: float
    absolute: float


# Printed exponents may be rounded to 30 digits, and the judge's derivatives are no better.
TEXT_TOLERANCE = Tolerance(1e-15, 1e-18)
MODULE_TOLERANCE = Tolerance(1e-7, 1e-10)


class Printed(NamedTuple):
    """A geometry with explicit coordinates, as text. The last three need a closed form."""

    coords: list[str]
    primed_coords: list[str]
    dual_coords: list[str]
    eta: list[str]
    metric: dict[tuple[int, int], str]
    divergence: str
    psi: str | None = None
    theta: list[str] | None = None
    dual_domain: list[str] | None = None

    @classmethod
    def of(cls, geometry):
        last = len(geometry.coords) - 1
        always = cls(
            *map(_texts, (geometry.coords, geometry.primed_coords, geometry.dual_coords)),
            eta=_texts(geometry.eta),
            metric={ij: str(geometry.metric[ij]) for ij in ((0, 0), (0, last), (last, last))},
            divergence=str(geometry.divergence),
        )
        if not geometry.has_closed_form:
            return always
        return always._replace(
            psi=str(geometry.psi),
            theta=_texts(geometry.theta),
            dual_domain=_texts(geometry.dual_domain),
        )


class Comparison(NamedTuple):
    what: str
    found: list
    expected: list


class FormulaJudge:
    """Checks at a few moderate, well-conditioned points that share their length and parameters.

    Attributes:
        length: The d of those points, or None if there are none.
    """

    def __init__(self, judge):
        self._judge = judge
        self._points = self._find_points()
        self._locals = list(map(judge.local, self._points))
        self.length = len(self._locals[0].theta) if self._points else None

    def text_failures(self, printed):
        failures = self._first_mismatches(lambda *at: self._in_text(printed, *at), TEXT_TOLERANCE)
        if printed.theta and not self._judge.violations and not failures:
            flaw = self._dual_domain_flaw(printed)
            failures += [Failure(Fault.WRONG_FORMULA, flaw)] if flaw else []
        return failures

    def module_failures(self, module, has_closed_form):
        # A module may rely on the hypotheses, for instance to keep a divergence from going below 0.
        if self._judge.violations:
            return []
        return self._first_mismatches(
            lambda *at: self._in_module(module, has_closed_form, *at), MODULE_TOLERANCE
        )

    def _find_points(self):
        judge, allowed = self._judge, self._judge.region.lengths
        lengths = [n for n in PREFERRED_LENGTHS if n in allowed] or allowed[:1]
        if not judge.has_points:
            return []
        draws = (judge.region.draw(judge.rng, judge.rng.choice(lengths)) for _ in range(DRAWS))
        points = [first] if (first := next(filter(self._is_tame, draws), None)) else []
        for _ in range(DRAWS):
            if 0 < len(points) < POINTS and self._is_tame(other := judge.draw_beside(first)):
                points.append(other)
        return points

    def _is_tame(self, point):
        if point is None or not self._judge.is_moderate(point):
            return False
        local = self._judge.local(point)
        try:
            metric = np.array(local.metric, dtype=float)
        except OutOfReachError:
            return False
        if not np.isfinite(metric).all():
            return False
        sizes = [float(local.regularity), *np.abs(np.linalg.eigvalsh(metric))]
        return all(SMALLEST < size < 1 / SMALLEST for size in sizes)

    def _first_mismatches(self, comparisons, tolerance):
        flaws = {}
        for index, (point, here) in enumerate(zip(self._points, self._locals)):
            other = self._locals[index - 1]
            finite = 1 + here.alpha * here.tangent_towards(other) > SMALLEST
            for what, found, expected in comparisons(here, other if finite else here):
                if not _agree(found, expected, tolerance):
                    flaws.setdefault(
                        what,
                        f"{what} is {_listed(found)} and not {_listed(expected)} at {shown(point)}",
                    )
        return [Failure(Fault.WRONG_FORMULA, flaw) for flaw in flaws.values()]

    def _in_text(self, printed, here, other):
        primal = dict(zip(printed.coords, here.theta))
        yield Comparison("eta", self._values(printed.eta, primal), here.eta)
        expected = [here.metric[i][j] for i, j in printed.metric]
        yield Comparison("metric", self._values(printed.metric.values(), primal), expected)
        both = dict(zip(printed.coords + printed.primed_coords, other.theta + here.theta))
        found = self._values([printed.divergence], both)
        yield Comparison("divergence", found, [here.divergence_of(other)])
        # T has no inverse unless the hypotheses hold.
        if printed.theta and not self._judge.violations:
            dual = dict(zip(printed.dual_coords, here.eta))
            yield Comparison("psi", self._values([printed.psi], dual), [here.psi])
            yield Comparison("theta", self._values(printed.theta, dual), here.theta)

    def _in_module(self, module, has_closed_form, here, other):
        symbolic = set(self._judge.region.names) - set(self._judge.coords)
        keywords = {name: np.array(self._points[0][name], dtype=float) for name in symbolic}

        def compare(name, arguments, expected):
            try:
                arrays = (np.array(argument, dtype=float) for argument in arguments)
                found = np.atleast_1d(getattr(module, name)(*arrays, **keywords)).tolist()
            except module.DomainError:
                found = [Undefined.NOT_REAL]
            return Comparison(f"the module's {name}", found, expected)

        yield compare("potential", [here.theta], [here.phi])
        yield compare("to_dual", [here.theta], here.eta)
        yield compare("divergence", [other.theta, here.theta], [here.divergence_of(other)])
        if has_closed_form:
            yield compare("conjugate", [here.eta], [here.psi])
            yield compare("to_primal", [here.eta], here.theta)

    def _dual_domain_flaw(self, printed):
        conditions = inequalities(", ".join(printed.dual_domain))

        def is_inside(eta):
            point = {**self._parameters(), **dict(zip(printed.dual_coords, eta))}
            return all(condition.holds(point, Arithmetic(DIGITS)) for condition in conditions)

        for point, here in zip(self._points, self._locals):
            if not is_inside(here.eta):
                return f"dual_domain lacks T(θ) for {shown(point)}"
        for eta in filter(is_inside, self._dual_draws()):
            if not self._maps_back(printed, eta):
                return f"dual_domain holds η = {_listed(eta)}, which is not T(θ) for its theta"
        return ""

    def _dual_draws(self):
        rng = self._judge.rng
        for _ in range(DUAL_DRAWS):
            # The nudge keeps round numbers off the edge, where rounded exponents would decide.
            eta = random_numbers(rng, self.length)
            yield [x + Fraction(rng.randint(1, 999), 7_000_000) for x in eta]

    def _maps_back(self, printed, eta):
        judge = self._judge
        for digits in (DIGITS, EDGE_DIGITS):
            theta = self._values(printed.theta, dict(zip(printed.dual_coords, eta)), digits)
            if Undefined.UNKNOWN in theta:
                return True
            point = moved(self._points[0], judge.coords, theta)
            if any(type(x) is Undefined for x in theta) or not judge.region.contains(point, digits):
                continue
            if digits == EDGE_DIGITS or not self._is_tame(point):
                return True
            return _agree(judge.local(point).eta, eta, TEXT_TOLERANCE)
        return max(map(abs, eta)) > LARGEST_RESOLVED_ETA

    def _values(self, texts, coordinates, digits=DIGITS):
        point, arithmetic = {**self._parameters(), **coordinates}, Arithmetic(digits)
        return [Formula(text)(point, arithmetic) for text in texts]

    def _parameters(self):
        """The parameters, by the names that they have with explicit coordinates."""
        named = {}
        for name, value in self._points[0].items():
            if type(value) is tuple and name not in self._judge.coords:
                named |= {f"{name}_{i}": x for i, x in enumerate(value, 1)}
            elif name not in (*self._judge.coords, LENGTH):
                named[name] = value
        return named


def _texts(expressions):
    return list(map(str, expressions))


def _agree(found, expected, tolerance):
    if len(found) != len(expected) or any(type(x) is Undefined for x in found):
        return False
    real = Arithmetic(DIGITS).real
    allowed = tolerance.relative * max(abs(real(x)) for x in expected) + tolerance.absolute
    return all(abs(real(a) - real(b)) <= allowed for a, b in zip(found, expected))


def _listed(values):
    written = ("undefined" if type(x) is Undefined else f"{float(x):.10g}" for x in values)
    return f"[{', '.join(written)}]"
