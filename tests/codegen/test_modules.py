"""Compiled modules: their inputs, their types, and the cache."""

import inspect
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from numpy.testing import assert_allclose, assert_array_equal

import symgeo as sg
from tests.oracle import CASES, geometry

both = pytest.mark.parametrize("backend", ["numpy", "numba"])


def start(code, **environment):
    return subprocess.Popen(
        [sys.executable, "-c", code],
        env={**os.environ, **environment},
        stdout=subprocess.PIPE,
        text=True,
    )


def output(process):
    text = process.communicate()[0]
    assert process.returncode == 0
    return text


@both
def test_any_kind_of_array(backend):
    module, plain = geometry("dirichlet").compile(backend), np.arange(1.0, 61).reshape(20, 3)
    frozen = plain.copy()
    frozen.flags.writeable = False
    kinds = (
        plain.tolist(),
        plain.astype(int),
        plain.astype("f4"),
        frozen,
        np.asfortranarray(plain),
        np.repeat(plain, 2, 1)[:, ::2],
        pd.DataFrame(plain),
    )
    for given in kinds:
        assert_array_equal(
            module.divergence(given, [1, 2, 3]), module.divergence(plain, [1.0, 2.0, 3.0])
        )
        assert_array_equal(given, plain)
    for wrong in 1.0, [[1, 2], [3]], ["a"], [1j]:
        with pytest.raises(sg.DomainError, match="theta"):
            module.potential(wrong)


@both
@pytest.mark.parametrize("shape", [(), (0,), (1,), (3,), (5,), (2, 4)])
def test_leading_axes_are_kept(backend, shape):
    module, theta = geometry("gaussian").compile(backend), np.ones((*shape, 3))
    assert module.metric(theta).shape == (*shape, 3, 3)
    assert module.dual_christoffel(theta).shape == (*shape, 3, 3, 3)
    assert module.divergence(theta, np.zeros(3)).shape == shape
    assert module.dual_projection(theta, np.zeros(3), np.eye(3)[:2]).coordinates.shape == (
        *shape,
        2,
    )


@pytest.mark.parametrize(
    "name",
    ["gamma", "S", "E", "I", "np", "x0", "t0", "θ₁", "lambda", "t", sp.Symbol(r'\theta_1 """')],
)
def test_awkward_names(name):
    symbol = sp.Symbol(name) if isinstance(name, str) else name
    formula = f"log({name})/3" if isinstance(name, str) else sp.log(symbol) / 3
    assert sg.Geometry(formula, [name], alpha=1).compile().to_dual([2.0]) == pytest.approx(0.25)
    weighted = sg.Geometry(
        -symbol * sp.Symbol("z") ** 2, "z", alpha=0, parameters=[name], domain=[symbol > 0]
    )
    assert weighted.compile().potential([2.0], **{str(name) + "_" * (name == "t"): 3}) == -12


@both
def test_symbolic_parameters_are_keywords(backend):
    module, theta = sg.catalog.cobb_douglas("alpha").compile(backend), np.array([1.0, 2.0])
    assert_allclose(module.to_dual(theta, alpha=2, w=[0.1, 0.2]), [0.25, 0.25])
    with pytest.raises(sg.DomainError, match="needs a value"):
        module.to_dual(theta, alpha=2)
    with pytest.raises(sg.DomainError, match="must be finite and satisfy"):
        module.to_dual(theta, alpha=2, w=[0.3, 0.3])


def test_a_conjugate_with_lambert_w_is_inverted_numerically():
    mixed = sg.Geometry("-exp(-x) - x^2/2", "x", alpha=0)
    assert mixed.compile().to_primal([1.5]) == pytest.approx(
        float(mixed.theta[0].subs(mixed.dual_coords[0], 1.5))
    )


def test_a_changed_formula_runs_its_own_code():
    values = [sg.Geometry(f"-{k}*x^2", "x", alpha=0).compile().potential([1.0]) for k in (1, 2)]
    assert values == [-1, -2]


def test_auto_compiles_only_for_large_inputs():
    code = (
        "import sys, numpy as np, symgeo as sg\n"
        "module = sg.catalog.gamma().compile()\n"
        "for rows in 10, 100_000: module.to_dual(np.ones((rows, 3))); print('numba' in sys.modules)"
    )
    assert output(start(code)).split() == ["False", "True"]


def test_importing_loads_no_heavy_library():
    code = (
        "import sys, symgeo.cli; print(*{'numba', 'sklearn', 'pandas', 'matplotlib', 'sympy'} & "
        "set(sys.modules))"
    )
    assert not output(start(code)).strip()


def test_the_cache(tmp_path):
    code = (
        "import sys, symgeo as sg\nfrom numba.core import event\n"
        "with event.install_recorder('numba:compile') as compiled:\n"
        "    value = sg.catalog.gaussian().compile('numba').potential([2.0])\n"
        "print(value, 'symgeo.codegen.driver' in sys.modules, bool(compiled.buffer))"
    )

    def run(folder=tmp_path):
        return start(code, SYMGEO_CACHE_DIR=str(folder))

    assert all(output(process).startswith("-2.0") for process in [run(), run()])
    assert output(run()).split() == ["-2.0", "False", "False"]
    for pattern in "*.nb?", "*.*":
        for file in tmp_path.rglob(pattern):
            file.write_bytes(file.read_bytes()[:20])
        assert output(run()).startswith("-2.0")
    (tmp_path / "file").touch()
    assert output(run(tmp_path / "file" / "unwritable")).startswith("-2.0")


def test_threads_may_share_a_module():
    module, p = geometry("dirichlet").compile("numba"), CASES["dirichlet"].points(100_000)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: module.divergence(p, p[::-1]), range(4)))
    assert_allclose(
        results, [geometry("dirichlet").compile("numpy").divergence(p, p[::-1])] * 4, rtol=1e-9
    )


def test_the_protocol_has_the_signatures_of_a_module():
    module = geometry("dirichlet").compile("numpy")
    declared = {name for name in vars(sg.GeometryModule) if not name.startswith("_")}
    assert declared | set(sg.GeometryModule.__annotations__) == set(module.__all__)
    for name in declared:
        _, *wanted = inspect.signature(getattr(sg.GeometryModule, name)).parameters.values()
        actual = inspect.signature(getattr(module, name)).parameters.values()
        for a, b in zip(wanted, actual, strict=True):
            assert (a.name, a.kind) == (b.name, b.kind)
            assert a.default in (b.default, ...)


@pytest.mark.parametrize("backend", ["auto", "numpy", "numba"])
def test_results_have_one_class_and_load_in_another_process(backend, tmp_path):
    module, eta = geometry("dirichlet").compile(backend), CASES["dirichlet"].points(5)
    found = module.dual_projection(eta, [1, 1, 1], [[1, -1, 0]])
    assert (type(found), module.Status, module.PCAFit) == (sg.Projection, sg.Status, sg.PCAFit)
    (tmp_path / "found").write_bytes(pickle.dumps(found))
    code = f"import pickle; print(pickle.load(open({str(tmp_path / 'found')!r}, 'rb')).theta[0, 0])"
    assert float(output(start(code))) == found.theta[0, 0]


def test_a_bound_function_runs_in_a_process_with_another_cache(tmp_path):
    (tmp_path / "function").write_bytes(pickle.dumps(geometry("gamma").compile("numpy").to_dual))
    code = f"import pickle; print(*pickle.load(open({str(tmp_path / 'function')!r}, 'rb'))([4.0]))"
    assert output(start(code, SYMGEO_CACHE_DIR=str(tmp_path / "cache"))).split() == ["0.25"]


def test_a_parameter_named_like_any_argument_takes_an_underscore():
    for name in "start", "formulas", "basis":
        module = sg.Geometry(f"-{name}*x^2", "x", alpha=0, parameters=name, domain=f"{name} > 0")
        assert module.compile("numpy").potential([1.0], **{f"{name}_": 3}) == -3
