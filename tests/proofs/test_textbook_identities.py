"""Identities from textbooks are proved, and a false twin of each is refuted."""

import pytest

import symgeo as sg

# Each row: two sides, a domain on which they are equal, and one on which they are not.
WRONG_DOMAINS = [
    ("max(a*x, a*y)", "a*max(x, y)", "a >= 0", None),
    ("max(x, y)^2", "max(x^2, y^2)", "x > 0, y > 0", "x > 0"),
    ("log(max(x, y))", "max(log(x), log(y))", "x > 0, y > 0", "x > 0"),
    ("1/min(x, y)", "max(1/x, 1/y)", "x > 0, y > 0", "x > 0"),
    ("log(x^2/y^4)", "2*log(x) - 4*log(abs(y))", "x > 0", None),
    ("(x^2)^0.75", "x^1.5", "x > 0", None),
    ("(x*y)^0.3183", "x^0.3183*y^0.3183", "x > 0, y > 0", "x*y > 0"),
    ("loggamma(x + 2)", "loggamma(x) + log(x^2 + x)", "x > 0", "x > -2"),
    ("atan(x) + atan(1/x)", "pi/2", "x > 0", None),
    ("atan(x) + atan(y)", "atan((x + y)/(1 - x*y))", "-1 < x < 1, -1 < y < 1", "x > 0, y > 0"),
    ("atan(x) - atan(y)", "atan((x - y)/(1 + x*y))", "x > 0, y > 0", "x > 0"),
    ("2*atan(x)", "atan(2*x/(1 - x^2))", "-1 < x < 1", "x^2 > 1"),
    ("2*atan(x)", "asin(2*x/(1 + x^2))", "-1 <= x <= 1", "x > 0"),
    ("2*atan(x)", "acos((1 - x^2)/(1 + x^2))", "x >= 0", None),
    ("atan((1 + x)/(1 - x))", "pi/4 + atan(x)", "x < 1", "x > 0"),
    ("acos(x)", "asin(sqrt(1 - x^2))", "0 <= x <= 1", "-1 <= x <= 1"),
    ("2*acos(x)", "acos(2*x^2 - 1)", "0 < x < 1", "-1 < x < 1"),
    ("2*asin(x)", "asin(2*x*sqrt(1 - x^2))", "-0.7 < x < 0.7", "-0.8 < x < 0.8"),
    ("3*asin(x)", "asin(3*x - 4*x^3)", "-1/2 < x < 1/2", "-1 < x < 1"),
    ("asinh(sqrt(x^2 - 1))", "log(x + sqrt(x^2 - 1))", "x >= 1", "x^2 >= 1"),
    ("atanh(x) + atanh(y)", "atanh((x + y)/(1 + x*y))", "-1 < x < 1, -1 < y < 1", None),
    ("sin(x/2)", "sqrt((1 - cos(x))/2)", "0 < x < 6", "-1 < x < 6"),
    ("sinh(x/2)", "sqrt((cosh(x) - 1)/2)", "x > 0", None),
    ("sqrt(x + 2*sqrt(x - 1)) + sqrt(x - 2*sqrt(x - 1))", "2", "1 <= x <= 2", "x >= 1"),
    ("sqrt(x + y - 2*sqrt(x*y))", "sqrt(x) - sqrt(y)", "x > y, y > 0", "x > 0, y > 0"),
]

# Each row: two sides that are equal on the domain, and a right side that is not.
NEAR_MISSES = [
    ("max(x, y) + min(x, y)", "x + y", "x + abs(y)", None),
    ("max(x, y)", "(x + y + abs(x - y))/2", "(x + y + abs(x + y))/2", None),
    ("max(x, min(y, z))", "min(max(x, y), max(x, z))", "min(max(x, y), z)", None),
    (
        "max(x, y, z)",
        "x + y + z - min(x, y) - min(y, z) - min(x, z) + min(x, y, z)",
        "x + y + z - min(x, y) - min(y, z) - min(x, z)",
        None,
    ),
    ("abs(x + y) + abs(x - y)", "2*max(abs(x), abs(y))", "2*abs(max(x, y))", None),
    ("exp(min(x, y))", "min(exp(x), exp(y))", "min(exp(x), exp(-y))", None),
    ("log(x^2)", "2*log(abs(x))", "2*log(x)", None),
    ("(x^0.125)^2.4", "x^0.3", "x^0.3001", "x > 0"),
    ("(2*x)^1.2345/x^0.2345", "2^1.2345*x", "2^1.2346*x", "x > 0"),
    ("log(exp(x) + exp(y))", "c + log(exp(x - c) + exp(y - c))", "log(exp(x - c) + exp(y))", None),
    (
        "log(exp(x) + exp(y))",
        "max(x, y) + log1p(exp(-abs(x - y)))",
        "min(x, y) + log1p(exp(-abs(x - y)))",
        None,
    ),
    ("log(sum(exp(theta - c)))", "log(sum(exp(theta))) - c", "log(sum(exp(theta))) - d*c", None),
    (
        "log(sum(exp(theta - sum(theta)/d)))",
        "log(sum(exp(theta))) - sum(theta)/d",
        "log(sum(exp(theta))) - sum(theta)",
        None,
    ),
    ("sum(exp(theta - log(sum(exp(theta)))))", "1", "d", None),
    ("log(1 + exp(x)) - log(1 + exp(-x))", "x", "abs(x)", None),
    ("log1p(exp(x))", "max(x, 0) + log1p(exp(-abs(x)))", "max(x, 0) + log1p(exp(-x))", None),
    ("1/(1 + exp(-x))", "(1 + tanh(x/2))/2", "(1 + tanh(x))/2", None),
    ("log(p/(1 - p))", "2*atanh(2*p - 1)", "atanh(2*p - 1)", "0 < p < 1"),
    (
        "log(cosh(x))",
        "abs(x) + log1p(exp(-2*abs(x))) - log(2)",
        "abs(x) + log1p(exp(-2*x)) - log(2)",
        None,
    ),
    (
        "loggamma(x + 1) + loggamma(y) - loggamma(x + y + 1)",
        "loggamma(x) + loggamma(y) - loggamma(x + y) + log(x/(x + y))",
        "loggamma(x) + loggamma(y) - loggamma(x + y) + log(y/(x + y))",
        "x > 0, y > 0",
    ),
    (
        "loggamma(x) + loggamma(x + 1/2)",
        "loggamma(2*x) + (1 - 2*x)*log(2) + log(pi)/2",
        "loggamma(2*x) - 2*x*log(2) + log(pi)/2",
        "x > 0",
    ),
    ("loggamma(x) + loggamma(1 - x)", "log(pi/sin(pi*x))", "log(pi/sin(x))", "0 < x < 1"),
    ("asin(x) + acos(x)", "pi/2", "11/7", "-1 <= x <= 1"),
    ("atan(x)", "asin(x/sqrt(1 + x^2))", "acos(1/sqrt(1 + x^2))", None),
    ("atan(x)", "2*atan(x/(1 + sqrt(1 + x^2)))", "2*atan(x/(2 + x^2))", None),
    ("4*atan(1/5) - atan(1/239)", "pi/4", "atan(1.000001)", None),
    ("atan(sinh(x))", "2*atan(tanh(x/2))", "2*atan(tanh(x))", None),
    ("asinh(x)", "atanh(x/sqrt(1 + x^2))", "atanh(x/(1 + x^2))", None),
    ("2*asinh(x)", "asinh(2*x*sqrt(1 + x^2))", "asinh(2*x*(1 + x^2))", None),
    ("cos(2*x)", "(1 - tan(x)^2)/(1 + tan(x)^2)", "(1 - tan(x)^2)/(1 + tan(x))", None),
    (
        "tan(x + y)",
        "(tan(x) + tan(y))/(1 - tan(x)*tan(y))",
        "(tan(x) + tan(y))/(1 + tan(x)*tan(y))",
        None,
    ),
    ("sin(x) + sin(y)", "2*sin((x + y)/2)*cos((x - y)/2)", "2*cos((x + y)/2)*sin((x - y)/2)", None),
    ("cosh(x + y)", "cosh(x)*cosh(y) + sinh(x)*sinh(y)", "cosh(x)*cosh(y) - sinh(x)*sinh(y)", None),
    ("sqrt(5 + 2*sqrt(6))", "sqrt(2) + sqrt(3)", "pi", None),
    (
        "sqrt(a + sqrt(b))",
        "sqrt((a + sqrt(a^2 - b))/2) + sqrt((a - sqrt(a^2 - b))/2)",
        "sqrt((a + sqrt(a^2 - b))/2) - sqrt((a - sqrt(a^2 - b))/2)",
        "a > 0, b > 0, a^2 > b",
    ),
]

PAIRS = [((lhs, rhs, good), (lhs, rhs, bad)) for lhs, rhs, good, bad in WRONG_DOMAINS]
PAIRS += [((lhs, good, domain), (lhs, bad, domain)) for lhs, good, bad, domain in NEAR_MISSES]


@pytest.mark.parametrize(("identity", "twin"), PAIRS, ids=[" = ".join(p[0][:2]) for p in PAIRS])
def test_an_identity_is_proved_and_its_twin_refuted(identity, twin):
    assert sg.prove(*identity).status == "proved"
    assert sg.prove(*twin).status == "refuted"
