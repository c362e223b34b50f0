"""A quick seeded run of the differential tester, and tests that its judge catches mistakes."""

import math
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

from tests.differential.cases import Claim, Inequality, Potential
from tests.differential.claim_judge import ClaimJudge
from tests.differential.formula_judge import FormulaJudge, Printed
from tests.differential.inequality_judge import InequalityJudge
from tests.differential.outcomes import Answer, Fault, Outcome
from tests.differential.potential_judge import PotentialJudge
from tests.differential.summary import passed
from tests.differential.trials import run_case

PROVED, UNDECIDED = Answer("proved"), Answer("undecided")
GAMMA = Potential("log(x) + log(y)", "x y")
GAMMA_FORMULAS = Printed(
    coords=["x", "y"],
    primed_coords=["xprime", "yprime"],
    dual_coords=["eta_1", "eta_2"],
    eta=["1/x", "1/y"],
    metric={(0, 0): "x**(-2)", (0, 1): "0"},
    divergence="x/xprime + y/yprime - 2 - log(x*y/(xprime*yprime))",
    psi="log(E**2*eta_1*eta_2)",
    theta=["1/eta_1", "1/eta_2"],
    dual_domain=["eta_1 > 0", "eta_2 > 0"],
)


def refuted(**point):
    def exact(value):
        return tuple(map(Fraction, value)) if isinstance(value, tuple) else Fraction(value)

    return Answer("refuted", {name: exact(value) for name, value in point.items()})


def faults(failures):
    return {failure.fault for failure in failures}


@pytest.mark.parametrize(
    ("kind", "seeds"),
    [
        *(("claim", range(start, start + 50)) for start in range(0, 150, 50)),
        ("inequality", range(8, 16)),
        *(("potential", range(start, start + 5)) for start in range(0, 25, 5)),
    ],
    ids=str,
)
def test_random_cases_have_no_failure(kind, seeds):
    lines = [line for seed in seeds for line in run_case(kind, seed).failure_lines()]
    assert not lines, "\n".join(lines)


@pytest.mark.parametrize(
    ("claim", "right", "wrong"),
    [
        (Claim("sqrt(x^2)", "x"), refuted(x=-1), PROVED),
        (Claim("exp(x) + 1e-30", "exp(x)"), refuted(x=500), PROVED),
        (Claim("log(x*y)", "log(x) + log(y)"), refuted(x=-1, y=-1), refuted(x=-1, y=1)),
        (Claim("x^a", "exp(a*log(x))"), PROVED, refuted(x=-1, a=2)),
        (Claim("tan(x)", "sin(x)/cos(x)"), PROVED, refuted(x=2)),
        (Claim("(exp(x) + y) - exp(x)", "y"), PROVED, refuted(x=900, y=1)),
        (Claim("x/x", "1"), PROVED, refuted(x=0)),
        (Claim("abs(x)", "x", "x > 0"), PROVED, refuted(x=-1)),
        (Claim("sum(theta^2)", "sum(theta)^2", "d < 2"), PROVED, refuted(theta=(1, 1))),
        (Claim("max(sum(w)^d, 0)", "sum(w)^d", "", "w[]"), refuted(w=(-1,)), PROVED),
        (Claim("x^r", "x*x", "", {"r": 2}), PROVED, refuted(x=-1)),
    ],
    ids=lambda value: str(value) if isinstance(value, Claim) else value.status,
)
def test_the_judge_catches_a_wrong_verdict_on_a_claim(claim, right, wrong):
    judge = ClaimJudge(claim)
    assert not judge.failures(right)
    assert faults(judge.failures(wrong)) == {Fault.WRONG_VERDICT}


@pytest.mark.parametrize(
    ("potential", "name", "right", "wrong"),
    [
        (GAMMA, "concavity", PROVED, refuted(x=1, y=1)),
        (GAMMA, "convex_domain", PROVED, refuted(x=1, y=1, xprime=2, yprime=3)),
        (GAMMA, "pythagoras", PROVED, refuted(x=1, y=1)),
        (Potential("log(x + y)", "x y"), "concavity", refuted(x=1, y=1), PROVED),
        (Potential("log(x^2)", "x"), "convex_domain", refuted(x=-1, xprime=10), PROVED),
        (Potential("log(x)", "x", "alpha"), "regularity", refuted(x=1, alpha=1), PROVED),
        (Potential("sum(log(theta))/20", None, "1"), "concavity", refuted(theta=(1,) * 20), PROVED),
        (
            Potential("-exp(-sum(theta^2))", domain="theta > 1"),
            "concavity",
            refuted(theta=(2, 2)),
            refuted(theta=(30,)),
        ),
    ],
    ids=lambda value: getattr(value, "formula", getattr(value, "status", value)),
)
def test_the_judge_catches_a_wrong_verdict_on_a_potential(potential, name, right, wrong):
    judge = PotentialJudge(potential)
    others = {"concavity": PROVED if judge.truth else UNDECIDED}
    assert not judge.failures({**others, name: right})
    assert faults(judge.failures({**others, name: wrong})) == {Fault.WRONG_VERDICT}


def test_the_judge_catches_a_theorem_proved_without_concavity():
    assert PotentialJudge(GAMMA).failures({"concavity": UNDECIDED, "pythagoras": PROVED})


@pytest.mark.parametrize(
    "mistake",
    [
        {"eta": ["1/x", "-1/y"]},
        {"metric": {(0, 1): "1e-9"}},
        {"divergence": "xprime/x + yprime/y - 2 + log(x*y/(xprime*yprime))"},
        {"psi": "log(eta_1*eta_2)"},
        {"theta": ["1/eta_2", "1/eta_1"]},
        {"dual_domain": ["eta_1*eta_2 > 0"]},
        {"dual_domain": ["eta_1 > 100", "eta_2 > 0"]},
    ],
    ids=str,
)
def test_the_judge_catches_a_wrong_formula(mistake):
    judge = FormulaJudge(PotentialJudge(GAMMA))
    assert not judge.text_failures(GAMMA_FORMULAS)
    assert faults(judge.text_failures(GAMMA_FORMULAS._replace(**mistake))) == {Fault.WRONG_FORMULA}


@pytest.mark.parametrize("factor", [1 + 1e-5, math.nan])
def test_the_judge_catches_a_wrong_module(factor):
    module = SimpleNamespace(
        potential=lambda theta: np.log(theta).sum(),
        to_dual=lambda theta: 1 / theta,
        divergence=lambda p, q: (p / q - 1 - np.log(p / q)).sum(),
    )
    judge = FormulaJudge(PotentialJudge(GAMMA))
    assert not judge.module_failures(module, has_closed_form=False)
    module.to_dual = lambda theta: factor / theta
    assert faults(judge.module_failures(module, has_closed_form=False)) == {Fault.WRONG_FORMULA}


@pytest.mark.parametrize(
    ("inequality", "right", "wrong"),
    [
        (Inequality("log(x)", "x - 1", "x > 0"), PROVED, refuted(x=2)),
        (Inequality("sin(x)", "x"), refuted(x=-1), PROVED),
        (Inequality("x", "abs(x)", relation="<"), refuted(x=1), PROVED),
    ],
    ids=str,
)
def test_the_judge_catches_a_wrong_verdict_on_an_inequality(inequality, right, wrong):
    judge = InequalityJudge(inequality)
    assert not judge.failures(right)
    assert faults(judge.failures(wrong)) == {Fault.WRONG_VERDICT}


def test_too_many_undecided_truths_fail_the_run():
    proved, undecided = (Outcome("claim", 0, "", True, s) for s in ("proved", "undecided"))
    assert passed([undecided, *[proved] * 49])
    assert not passed([undecided, *[proved] * 19])
