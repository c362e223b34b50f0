"""`verify` is about the objects that this geometry shows: corrupt one, and a statement fails."""

import pytest
import sympy as sp

import symgeo as sg
from tests.oracle import COUPLED

GEOMETRIES = {
    "named": lambda: sg.Geometry("log(x)/4 + log(y)/3", "x y", alpha=1),
    "vector": lambda: sg.catalog.cobb_douglas("a"),
    "spelled out": lambda: sg.catalog.ball("a").at(2),
    "dual": lambda: sg.catalog.renyi().dual,
    "implicit dual": lambda: sg.Geometry(COUPLED, "x y", alpha=1).dual,
}


class Changed:
    """A tensor with each component passed through a function of it and its index."""

    def __init__(self, tensor, change):
        self._tensor, self._change = tensor, change

    def __getitem__(self, index):
        return self._change(self._tensor[index], index)

    def explicit(self):
        return self._tensor.explicit()


def scaled(factor):
    def corrupt(value):
        if callable(value):
            return lambda *arguments, **options: factor * value(*arguments, **options)
        is_tensor = hasattr(value, "explicit")
        return Changed(value, lambda x, _: factor * x) if is_tensor else factor * value

    return corrupt


SLIGHTLY = 1 + sp.Rational(1, 10**30)

# Each attribute, how it is corrupted, and a statement that speaks of it.
CORRUPTIONS = [
    ("phi", scaled(2), "conjugate"),
    ("eta", scaled(SLIGHTLY), "mixed_frames"),
    ("psi", lambda psi: psi + 1, "self_duality"),
    ("theta", scaled(2), "conjugate"),
    ("divergence", scaled(-1), "pythagoras"),
    ("metric", scaled(-1), "curvature"),
    ("christoffel", scaled(7), "projective_flatness"),
    ("dual_christoffel", scaled(SLIGHTLY), "dual_connections"),
    ("riemann", scaled(-1), "curvature"),
    ("ricci", scaled(2), "curvature"),
    ("scalar_curvature", scaled(2), "curvature"),
    ("sectional_curvature", lambda _: 42, "dual_curvature"),
]


def corrupt(geometry, attribute, change):
    """Make the geometry an instance of a subclass in which one attribute is wrong."""
    wrong = change(getattr(geometry, attribute))
    mine = property(
        lambda self: wrong if self is geometry else getattr(super(kind, self), attribute)
    )
    geometry.__class__ = kind = type("Corrupt", (sg.Geometry,), {attribute: mine})


def assert_refuted(geometry, statement, attribute):
    with pytest.warns(sg.SoundnessWarning, match=attribute):
        report = geometry.verify(statement)
    assert report[statement].status == "refuted"
    assert report[statement].counterexample
    assert not report.ok


@pytest.mark.parametrize("kind", GEOMETRIES)
def test_every_object_is_compared_and_agrees(kind):
    report = GEOMETRIES[kind]().verify()
    assert report.ok
    assert not any("not compared" in step for verdict in report.values() for step in verdict.steps)


@pytest.mark.parametrize("kind", GEOMETRIES)
@pytest.mark.parametrize(
    ("attribute", "change", "statement"), CORRUPTIONS, ids=[c[0] for c in CORRUPTIONS]
)
def test_a_corrupted_formula_is_caught(kind, attribute, change, statement):
    geometry = GEOMETRIES[kind]()
    corrupt(geometry, attribute, change)
    assert_refuted(geometry, statement, attribute)


@pytest.mark.parametrize(
    ("method", "statement"),
    [
        ("complement", "complement"),
        ("inner_product", "mixed_frames"),
        ("geodesic_equation", "geodesics"),
    ],
)
@pytest.mark.parametrize("kind", ["named", "vector"])
def test_a_corrupted_method_is_caught(kind, method, statement, monkeypatch):
    monkeypatch.setattr(sg.Geometry, method, scaled(2)(getattr(sg.Geometry, method)))
    assert_refuted(GEOMETRIES[kind](), statement, method)


def test_one_wrong_component_is_caught_after_a_clean_report():
    geometry = sg.catalog.dirichlet().at(3)
    assert geometry.verify("curvature").ok
    geometry.riemann = Changed(geometry.riemann, lambda x, index: x + int(index == (2, 0, 1, 0)))
    assert_refuted(geometry, "curvature", "riemann")


@pytest.mark.parametrize("kind", ["named", "vector", "spelled out", "dual"])
@pytest.mark.parametrize("attribute", ["domain", "dual_domain"])
@pytest.mark.parametrize(
    "shift", [sp.Rational(1, 1000), -sp.Rational(1, 10)], ids=["wider", "narrower"]
)
def test_a_corrupted_domain_is_caught(kind, attribute, shift):
    geometry = GEOMETRIES[kind]()
    corrupt(
        geometry,
        attribute,
        lambda old: tuple(sp.Gt(r.gts + shift, r.lts, evaluate=False) for r in old),
    )
    assert_refuted(geometry, "conjugate", attribute)


@pytest.mark.parametrize("attribute", ["metric", "christoffel", "riemann", "sectional_curvature"])
def test_a_corrupted_tensor_of_any_divergence_is_caught(attribute):
    hellinger = "4*(1 - sqrt(x*p) - sqrt(y*q) - sqrt((1 - x - y)*(1 - p - q)))"
    divergence = sg.Divergence(hellinger, "x y", "p q", "x > 0, y > 0, x + y < 1")
    owner = divergence if attribute == "metric" else divergence.primal
    setattr(owner, attribute, scaled(3)(getattr(owner, attribute)))
    with pytest.warns(sg.SoundnessWarning):
        assert not divergence.verify().ok
