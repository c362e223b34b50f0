"""The theorems for any potential, and a false variant of each."""

import pytest

import symgeo as sg
from symgeo.proofs import connections, duality
from symgeo.proofs.reasoning import conclude
from symgeo.proofs.verdicts import Prose
from symgeo.symbolic.geometry.jets import ALPHA, Jets, jet


def test_the_theorems_themselves():
    report = sg.Geometry.general().verify()
    assert report.ok
    assert {step.kind for step in report["foliation"].steps} == {"computed", "standard argument"}
    assert r"\begin{enumerate}" in report.latex()


@pytest.mark.parametrize(
    "name", ["curvature", "dual_curvature", "dual_connections", "projective_flatness", "geodesics"]
)
def test_a_wrong_connection_is_refuted(name):
    class Wrong(Jets):
        def connection(self, i, j):
            return {i: -3 * ALPHA * jet(j)} | {j: -3 * ALPHA * jet(i)}

    verdict = conclude(Prose(name), getattr(connections, name)(Wrong(ALPHA)))
    assert verdict.status == "refuted"
    assert verdict.counterexample


@pytest.mark.parametrize(
    "theorem",
    [
        "conjugate",
        "self_duality",
        "mixed_frames",
        "pythagoras",
        "projection",
        "complement",
        "foliation",
    ],
)
def test_wrong_dual_coordinates_are_refuted(theorem):
    class Wrong(duality.FreePoint):
        eta = property(lambda self: self.slope)

    points = tuple(Wrong(letter, ALPHA) for letter in "PQR")
    assert conclude(Prose(theorem), getattr(duality, theorem)(points)).status == "refuted"
