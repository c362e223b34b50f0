import io
import itertools

import numpy as np
import pytest
from matplotlib import pyplot

import symgeo as sg
from symgeo import plotting
from tests.oracle import geometry

P, Q, DIRECTION = [0.4, 1.8], [2.0, 0.7], [1.0, 0.4]
PICTURES = {
    "domain": (),
    "potential": (),
    "grid": (),
    "ellipses": (),
    "geodesics": (P, Q),
    "balls": (P, 0.05),
    "bisectors": (P, Q),
    "triangle": (P, Q, DIRECTION),
    "projection": ([P, [1.5, 2.0]], Q, DIRECTION),
    "foliation": (P, Q),
}
IOWA = sg.datasets.iowa_electricity()


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.mark.parametrize("picture", PICTURES)
@pytest.mark.parametrize(
    ("name", "space"), [("dirichlet", "ternary"), ("categorical", "both"), ("coupled", "theta")]
)
def test_each_picture_draws_in_each_space(picture, name, space):
    drawn = getattr(plotting, picture)(geometry(name), *PICTURES[picture], space=space)
    for ax in np.atleast_1d(drawn):
        assert ax.lines or ax.collections
    ax.figure.savefig(io.BytesIO(), dpi=20)


@pytest.mark.parametrize("space", ["theta", "eta", "ternary"])
def test_ellipses_do_not_touch(space):
    outlines = [
        line.get_path() for line in plotting.ellipses(geometry("dirichlet"), space=space).lines
    ]
    assert len(outlines) == 36
    assert not any(a.intersects_path(b) for a, b in itertools.combinations(outlines, 2))


def test_balls_and_triangles_are_right():
    module, ax = geometry("dirichlet").compile(), pyplot.gca()
    assert plotting.balls(geometry("dirichlet"), P, 0.05, ax=ax) is ax
    np.testing.assert_allclose(module.divergence(ax.lines[0].get_xydata(), P), 0.05, rtol=1e-5)
    legend = plotting.triangle(geometry("dirichlet"), P, Q, DIRECTION).get_legend()
    first, second, third = (
        float(text.get_text().split("=")[1][:-1]) for text in legend.get_texts()
    )
    assert first + second == pytest.approx(third, abs=2e-4)


def test_pictures_of_a_fit():
    line = sg.CompositionalPCA(1).fit(IOWA)
    assert len(plotting.fit(line, IOWA, log_ratio=True).lines) == len(IOWA) + 2
    assert [len(ax.lines) for ax in plotting.fit(line, IOWA, leaves=5, space="both")] == [6, 6]
    named = IOWA.set_axis(["$a", r"$\b$", "_c"], axis=1)
    ax = plotting.biplot(sg.CompositionalPCA(2).fit(named), named, labels=["$x_$"] * len(IOWA))
    ax.figure.savefig(io.BytesIO(), dpi=20)
    assert len(plotting.explained(sg.choose_components(IOWA, 2)).lines) == 2
