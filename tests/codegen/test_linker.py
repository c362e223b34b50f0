"""Standalone files: what they hold, how they read, and that they work with no symgeo."""

import ast
import importlib.util
import re
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import symgeo as sg
from symgeo.codegen import linker
from symgeo.codegen.reach import Reach
from symgeo.codegen.sources import LinkError, ParsedModule
from symgeo.runtime import api
from tests import catalogue_files
from tests.codegen.test_modules import output, start
from tests.oracle import CASES, geometry

THETA = CASES["coupled"].points(6)
ETA, FLAT = 1 / THETA, ([1.0, 1.0], [[1.0, -0.5]])
HALF_PLANE, CURVE = ([[1.0, 1.0]], [1.5]), sg.Surface(["1 + cos(t)/2", "1 + sin(t)/2"], "t")
FIT = sg.catalog.dirichlet().compile("numpy").fit_pca(ETA, 1, n_init=1)
ARGUMENTS = {
    **dict.fromkeys(
        ["potential", "gradient", "to_dual", "in_domain", "metric", "centroid"], (THETA,)
    ),
    **dict.fromkeys(["christoffel", "dual_christoffel"], (THETA,)),
    **dict.fromkeys(["conjugate", "to_primal", "in_dual_domain"], (ETA,)),
    **dict.fromkeys(["divergence", "pairwise_divergence", "log_map"], (THETA, THETA[::-1])),
    "mixed_divergence": (THETA, ETA[::-1]),
    "inner_product": (THETA, ETA, ETA),
    "geodesic": (THETA, THETA[::-1], 0.3),
    "exp_map": (THETA, 0.1 * ETA),
    "dual_projection": (ETA, *FLAT),
    "primal_projection": (THETA, *FLAT),
    "dual_projection_on_polytope": (ETA, *HALF_PLANE),
    "primal_projection_on_polytope": (THETA, *HALF_PLANE),
    "dual_projection_on_surface": (ETA, CURVE),
    "primal_projection_on_surface": (THETA, CURVE),
    "dual_complement": FLAT,
    "primal_complement": FLAT,
    "to_mixed": (THETA, *FLAT),
    "from_mixed": ([0.1], [0.01], *FLAT),
    "pythagorean_split": ([1.0, 1.0], THETA, *FLAT),
    "bisector": (THETA[0], THETA[1]),
    "fit_pca": (ETA, 1),
    "pca_scores": (ETA, FIT),
    "pca_points": (FIT.scores, FIT),
}


def loaded(path):
    """Run a file from its path, with no entry in `sys.modules`."""
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def first_array(result):
    return np.asarray(result[0] if isinstance(result, tuple) else result, float)


def lint(folder):
    config = catalogue_files.FOLDER.parent / "pyproject.toml"
    subprocess.run([sys.executable, "-m", "ruff", "check", "--config", config, folder], check=True)


@pytest.mark.parametrize("file", catalogue_files.FILES)
def test_committed_files_are_current(file, tmp_path):
    current = catalogue_files.write(file, tmp_path).read_bytes()
    assert current == (catalogue_files.FOLDER / file).read_bytes(), "run: python run.py generate"


def test_committed_files_are_short():
    lengths = {f.name: f.read_bytes().count(b"\n") for f in catalogue_files.FOLDER.glob("*.py")}
    assert set(lengths) == set(catalogue_files.FILES)
    assert max(lengths["dirichlet.py"], lengths["cobb_douglas.py"]) <= 350
    assert sum(lengths.values()) < 10_000


@pytest.mark.parametrize("name", ["dirichlet", "coupled"])
def test_each_function_works_alone(name, tmp_path):
    whole = geometry(name).compile("numpy")
    for function in (f.__name__ for f in api.FUNCTIONS):
        alone = loaded(geometry(name).generate(tmp_path / f"{function}.py", functions=[function]))
        assert function in alone.__all__
        if name == "dirichlet" or not function.startswith(("primal_projection", "pca")):
            got, wanted = (getattr(m, function)(*ARGUMENTS[function]) for m in (alone, whole))
            assert_allclose(first_array(got), first_array(wanted), rtol=1e-12, err_msg=function)
    lint(tmp_path)


def test_a_short_file_keeps_its_checks_and_its_accuracy(tmp_path):
    path = geometry("dirichlet").generate(tmp_path / "short.py", functions=catalogue_files.SHORT)
    module, (p, q) = loaded(path), CASES["dirichlet"].points(2)
    assert module.__all__ == ["DomainError", "HypothesisError", "divergence", "to_dual"]
    near = p + 1e-11 * q
    assert_allclose(module.divergence(near, p), float(CASES["dirichlet"].divergence(near, p)), 1e-9)
    with pytest.raises(module.DomainError, match="theta_q is outside the domain at row 1"):
        module.divergence(p, [q, -q])


def test_a_file_reads_from_the_top(tmp_path):
    text = geometry("special").generate(tmp_path / "special.py").read_text(encoding="utf-8")
    header = ast.get_docstring(ast.parse(text))
    assert all(word in header for word in ("phi(theta)", "MIT", "arxiv.org/abs/2105.07767"))
    places = [text.index(f"\n{x}") for x in ("def primal_value(", "def potential(", "class Side:")]
    assert places == sorted(places)
    assert not re.search(r"\bt\d+ =", text)


@pytest.mark.parametrize("backend", ["numba", "jax"])
def test_files_for_other_back_ends(backend, tmp_path):
    for name in "coupled", "nested", "special", "cobb_douglas":
        geometry(name).generate(tmp_path / f"{name}.py", backend)
    path = geometry("gamma").generate(tmp_path / "short.py", backend, ["dual_projection"])
    lint(tmp_path)
    assert "def fit_pca" not in path.read_text(encoding="utf-8")
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['symgeo', 'sympy']))\n"
        "import short, special\n"
        "print(short.dual_projection([0.5, 1.0], [1.0, 1.0], [[1.0, 0.0]]).theta[0])"
    )
    assert float(output(start(code, PYTHONPATH=str(tmp_path)))) == pytest.approx(2.0)


def test_a_numpy_file_needs_only_numpy(tmp_path):
    geometry("coupled").generate(tmp_path / "alone.py")
    code = (
        "import sys; sys.modules.update(dict.fromkeys('symgeo sympy scipy numba mpmath'.split()))\n"
        "import alone, numpy as np\n"
        "print(alone.fit_pca(np.random.default_rng(0).uniform(1, 2, (30, 2)), 1).converged)"
    )
    assert output(start(code, PYTHONPATH=str(tmp_path))).strip() == "True"


def test_text_does_not_depend_on_the_hash_seed(tmp_path):
    code = "from tests.oracle import geometry; geometry('special').generate({!r}, 'numba')"
    paths = {seed: tmp_path / f"{seed}.py" for seed in "12"}
    runs = [
        start(code.format(str(path)), PYTHONHASHSEED=seed, SYMGEO_CACHE_DIR=str(tmp_path / seed))
        for seed, path in paths.items()
    ]
    assert [output(run) for run in runs] == ["", ""]
    assert paths["1"].read_bytes() == paths["2"].read_bytes()


@pytest.mark.parametrize(
    ("names", "message"), [(["divergense"], "did you mean divergence"), ([], "at least one")]
)
def test_a_wrong_request_is_refused(names, message):
    with pytest.raises(sg.InputError, match=message):
        linker.requested(names)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def f(): return undefined", "neither defines nor imports"),
        ("from symgeo.runtime.core.nowhere import x\ndef f(): return x", "no module"),
        (
            "from symgeo.runtime.core.arrays import nothing\ndef f(): return nothing",
            "does not have",
        ),
        (
            "from symgeo.runtime.core.arrays import where\n"
            "def namespace(): pass\ndef f(): return where, namespace",
            "define namespace",
        ),
    ],
)
def test_a_name_that_cannot_be_resolved_stops_the_linker(text, message):
    def link():
        source = ParsedModule("made up", f'"""Text."""\n{text}')
        Reach(source, [source.resolve("f")])

    with pytest.raises(LinkError, match=message):
        link()
