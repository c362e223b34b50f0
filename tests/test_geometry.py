"""The public face of a geometry."""

import pytest
import sympy as sp

import symgeo as sg


def test_constants_print_as_such():
    renyi = sg.catalog.renyi("alpha")
    assert sp.Array(renyi.at(2).christoffel).shape == (2, 2, 2)
    assert str(renyi.sectional_curvature) == "-alpha"
    assert renyi.at(3).scalar_curvature == -6 * renyi.alpha
    assert renyi.at(3).christoffel[0, 1, 2] == 0
    assert renyi.at(1).sectional_curvature is None
    assert sg.prove(renyi.at(2).ricci, -renyi.alpha * renyi.at(2).metric, renyi.at(2).domain)


def test_claims_about_a_geometry():
    dirichlet, (t, a) = sg.catalog.dirichlet().at(1), sp.symbols("t a", positive=True)
    assert sg.prove(dirichlet.geodesic_equation([a * sp.exp(t)], t), 0)
    assert sg.prove(dirichlet.geodesic_equation([a + t], t), 0).status == "refuted"
    plane = sg.catalog.dirichlet().at(2)
    assert plane.inner_product([1, 1], [1, -1], at=[a, a]) == 0
    (equation,) = plane.complement([a, a], [[1, -1]])
    assert sg.prove(equation, plane.dual_coords[0] - plane.dual_coords[1])


def test_a_parameter_may_not_be_named_as_an_entry():
    geometry = sg.Geometry("-sum(theta^2) + theta_2*sum(theta)", alpha=0, parameters="theta_2")
    with pytest.raises(sg.InputError, match="theta_2 has the name of an entry"):
        geometry.at(2)


def test_a_geometry_shows_only_what_is_documented():
    internals = {"source", "length", "swapped", "potential", "conjugate", "chart", "space", "of"}
    assert not internals & set(dir(sg.catalog.dirichlet().at(2).dual))


def test_geometries_are_equal_by_their_definitions():
    first, second = sg.catalog.dirichlet(), sg.catalog.dirichlet()
    assert first.at(2).dual == second.dual.at(2)
    assert len({first, second, first.dual, first.at(2), first.at(3)}) == 4
