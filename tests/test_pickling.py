"""The public objects pickle, whatever they have derived, and load in another process."""

import copy
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
import sympy as sp

import symgeo as sg
from tests.conftest import PATIENT_SECONDS


def used_objects():
    """Each has been put to work, so that it holds functions, modules or balls."""
    vector = sg.catalog.dirichlet()
    stand_in = sg.Geometry("x^0.123456", "x", alpha=0)
    divergence = sg.Divergence("x*log(x/y) - x + y", "x", "y", "x > 0")
    family = sg.Family("x", interval=(0, sp.oo), alpha=0.5)
    surface = sg.Surface(["s", "s^2"], "s", "s > 0")
    assert vector.verify("curvature").ok
    assert divergence.verify().ok
    assert family.verify().ok
    vector.compile().potential([1.0])
    surface.jet(surface.seeds)
    geometries = vector, vector.dual, vector.at(2).dual, stand_in
    return geometries, sg.Geometry.general().at(2), divergence, family, surface


def results_of(objects):
    geometries, general, divergence, family, surface = objects
    return [
        *((str(g), str(g.metric), g.dimension) for g in geometries),
        geometries[0].verify("curvature").ok,
        float(geometries[0].compile("numpy").divergence([1.0, 2.0], [2.0, 1.0])),
        str(general.ricci),
        str(divergence.dual.christoffel),
        divergence.verify().ok,
        str(family.density),
        family.verify().ok,
        surface.jet([[2.0]])[0].tolist(),
    ]


@pytest.fixture(scope="module")
def objects():
    with sg.time_limit(PATIENT_SECONDS):
        return used_objects()


def test_they_give_the_same_results_in_another_process(objects):
    script = (
        "import pickle, sys, symgeo\n"
        "from tests.test_pickling import PATIENT_SECONDS, results_of\n"
        "with symgeo.time_limit(PATIENT_SECONDS):\n"
        "    results = results_of(pickle.load(sys.stdin.buffer))\n"
        "pickle.dump(results, sys.stdout.buffer)"
    )
    finished = subprocess.run(
        [sys.executable, "-c", script],
        input=pickle.dumps(objects),
        stdout=subprocess.PIPE,
        cwd=Path(__file__).parent.parent,
        env=os.environ | {"PYTHONHASHSEED": "random"},  # A hash that was stored would be wrong.
        check=True,
    )
    assert pickle.loads(finished.stdout) == results_of(objects)


def test_a_geometry_equals_its_copy(objects):
    geometries = objects[0]
    assert set(pickle.loads(pickle.dumps(geometries))) == set(geometries)
    assert copy.deepcopy(geometries) == geometries
