"""That g is positive definite, from what the rules of `curvature` say of the terms of φ.

With B = −D²φ and a budget κ, g ≥ (1 − ακ) B. So g is definite if 1 − ακ > 0 and B is.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

import sympy as sp

from symgeo.errors import TooLongError
from symgeo.proofs.curvature import PROPORTION, Concave, Rules, added
from symgeo.proofs.quadratic_forms import rank
from symgeo.proofs.verdicts import Step, argued, computed
from symgeo.symbolic.algebra.approximation import UNDEFINED, Evaluator, entries
from symgeo.symbolic.algebra.sign_sets import NONPOSITIVE
from symgeo.symbolic.algebra.traversal import symbols_of
from symgeo.symbolic.algebra.vectors import Space, Total, derivative_by, partials, total, varies
from symgeo.symbolic.domains import sampling
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.geometry.potential import Potential

_TERMS_SHOWN = 8
_POINTS_FOR_A_BOUND = 40
_MARGINS = (1.02, 1.1, 1.5, 3, 6)  # over the largest value seen


def by_composition(potential: Potential) -> list[Step] | None:
    """A proof that g is positive definite, or None."""
    # The normal form splits the logarithm of a product, and may reveal terms or spoil them.
    spellings = dict.fromkeys([potential.phi, potential.domain.algebra.normal(potential.phi)])
    needs_budget = not potential.domain.sign(potential.alpha) <= NONPOSITIVE
    for sharp, phi in itertools.product((False, True)[: 1 + needs_budget], spellings):
        with suppress(TooLongError):
            rules = Rules(potential.space, potential.domain, sharp)
            terms = rules.by_terms(phi)
            if terms and (steps := _conclusion(added(terms.values()), potential, rules)):
                return [*itertools.islice(map(_step, terms, terms.values()), _TERMS_SHOWN), *steps]
    return None


def _step(term: sp.Expr, known: Concave) -> Step:
    if known.budget is None:
        return argued(f"{{}} is concave, being {known.rule}.", term)
    return argued(f"{{}} is concave, being {known.rule}, with budget {{}}.", term, known.budget)


def _conclusion(known: Concave, potential: Potential, rules: Rules) -> list[Step] | None:
    domain, alpha = potential.domain, potential.alpha
    spanning = computed("the directions in which the terms curve span all directions.")
    if domain.sign(alpha) <= NONPOSITIVE:
        conclusion = argued("since α ≤ 0, g is at least −D²φ, which is positive definite.")
        return [spanning, conclusion] if _only_zero(known.flat, rules) else None
    if known.budget is None or not _only_zero(known.flat, rules):
        return None
    adding = argued(
        "a budget κ bounds (Df·v)² by −κ D²f(v, v). Budgets add, so g ≥ −(1 − αΣκ) D²φ."
    )
    for budget in _upper_bounds(known.budget, potential):
        if domain.is_positive(slack := 1 - alpha * budget):
            shown = computed("1 − αΣκ is at least {}, which is positive.", domain.simplify(slack))
            return [adding, shown, spanning]
    slack = 1 - alpha * known.budget
    if known.tight and domain.is_nonnegative(slack) and _only_zero(known.tight, rules, PROPORTION):
        return [
            adding,
            computed("1 − αΣκ is {}, which is not negative.", domain.simplify(slack)),
            spanning,
            argued("so g(v, v) = 0 only if v changes all the affine functions in one proportion."),
            computed("with their constants they have rank d + 1, so then v = 0."),
        ]
    return None


def _upper_bounds(budget: sp.Expr, potential: Potential) -> Iterator[sp.Expr]:
    """The budget, and then the same with something simple for each term, that is no less."""
    yield budget
    space, domain = potential.space, potential.domain
    # The terms of one coordinate are bounded together, since they peak in different places.
    groups: dict[tuple[sp.Expr, object], list[sp.Expr]] = defaultdict(list)
    for term in space.terms(budget):
        coefficient, rest = term.as_coeff_Mul()
        weight, part = space.split_off_constant(rest)
        own = isinstance(part, Total) or symbols_of(part) & space.symbols
        groups[weight, own].append(coefficient * part)
    terms = []
    for (weight, _), parts in groups.items():
        # Side condition: the weight is positive, so that it keeps the inequality.
        if domain.is_positive(weight):
            together = _bound_above(sp.Add(*parts), space, domain)
            singly = (_bound_above(part, space, domain) or part for part in parts)
            parts = [together] if together else list(singly) if parts[1:] else parts
        terms.append(weight * sp.Add(*parts))
    if (bounded := sp.Add(*terms)) != budget:
        yield bounded


def _bound_above(part: sp.Expr, space: Space, domain: Domain) -> sp.Expr | None:
    """A constant. For a sum over entries, a multiple of d or of a sum that the domain bounds."""
    if not space.involves(part):
        return part
    terms = [term.as_coeff_Mul() for term in sp.Add.make_args(part)]
    if not all(isinstance(node, Total) for _, node in terms):
        return _constant_above(part, domain)
    entry = sp.Add(*(coefficient * node.args[0] for coefficient, node in terms))
    bounded = sorted(sp.Tuple(*domain.conditions).atoms(Total), key=sp.default_sort_key)
    for unit in (*(node.args[0] for node in bounded), sp.S.One):
        if (constant := _constant_above(entry, domain, unit)) is not None:
            return constant * total(unit)
    return None


def _constant_above(expr: sp.Expr, domain: Domain, unit: sp.Expr = sp.S.One) -> sp.Expr | None:
    """A number c for which expr ≤ c·unit is proved. Samples only suggest which to try."""
    # A function of one sum, such as u·log(u)², is easier to bound in that sum alone.
    for inner in (log.args[0] for log in expr.atoms(sp.log) if not log.args[0].is_Symbol):
        u = sp.Symbol("<u>", positive=True)
        alone = expr.xreplace({inner: u, -inner: -u})
        if symbols_of(alone) == {u} and unit == 1 and not varies(inner):
            below_one = [1 - u] if domain.is_positive(1 - inner) else []
            return _constant_above(alone, Domain((u,), (u, *below_one)))
    largest = 0.0
    for point in itertools.islice(sampling.points(domain, spread=2), _POINTS_FOR_A_BOUND):
        with suppress(*UNDEFINED):
            largest = max(largest, *map(float, entries(Evaluator(point)(expr / unit))))
    if not 0 < largest < float("inf"):
        return None
    guesses = (sp.Rational(f"{largest * margin:.2g}") for margin in _MARGINS)
    return next((guess for guess in guesses if domain.is_nonnegative(guess * unit - expr)), None)


def _only_zero(forms: Sequence[sp.Expr], rules: Rules, *others: sp.Symbol) -> bool:
    """Whether linear forms in v, and in some other scalars, vanish together only at zero."""
    domain, unknowns = rules.domain, frozenset({*rules.direction, *others})
    if not rules.space.any_length:
        return rank((dict(partials(form, unknowns)) for form in forms), domain) == len(unknowns)
    return any(_only_zero_given(form, forms, rules, others) for form in filter(varies, forms))


def _only_zero_given(
    form: sp.Expr, forms: Sequence[sp.Expr], rules: Rules, others: Sequence[sp.Symbol]
) -> bool:
    """The same for a vector, from one form a·v + s that has a value for each entry.

    Side condition: a is nowhere zero. Then v = −s/a, where s is linear in a few scalars: the sums
    of v, and the others. So v = 0 if the scalar forms and those sums' own definitions force it.
    """
    domain, (v,) = rules.domain, rules.direction
    if 0 in domain.sign(slope := derivative_by(form, v)):
        return False
    scalar_forms = [other for other in forms if not varies(other)]
    sums = sorted(sp.Tuple(form, *scalar_forms).atoms(Total), key=sp.default_sort_key)
    names = {x: sp.Symbol(f"<sum {i}>", real=True) for i, x in enumerate(sums) if x.has(v)}
    solved = -form.xreplace(names).xreplace({v: 0}) / slope
    scalars = frozenset({*names.values(), *others})
    if not solved.has(*scalars):
        return True
    equations = [other.xreplace(names) for other in scalar_forms]
    for node, name in names.items():
        equations.append(name - total(node.args[0].xreplace(names).xreplace({v: solved})))
    rows = (dict(partials(domain.algebra.normal(equation), scalars)) for equation in equations)
    return rank(rows, domain) == len(scalars)
