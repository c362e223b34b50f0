"""Compiled code and its cache, when the disk or the process misbehaves."""

import ast
import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import symgeo as sg

# Far longer than any script here takes, so only a hang reaches it.
HANG_SECONDS = 120

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and forks")


def python(code, **environment):
    """The words that a script prints. It must end well, and write nothing to stderr."""
    done = subprocess.run(
        [sys.executable, "-c", code],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


@pytest.fixture(scope="module")
def numba_text(tmp_path_factory):
    path = tmp_path_factory.mktemp("generated") / "geo.py"
    return sg.catalog.gaussian().generate(path, "numba").read_text(encoding="utf-8")


@pytest.fixture
def compiles(numba_text, tmp_path):
    """Call pkg/geo.py by some name in a new process, and tell whether Numba had to compile."""
    (tmp_path / "pkg").mkdir()
    (tmp_path / "pkg" / "geo.py").write_text(numba_text, encoding="utf-8")

    def call(name="geo", before=""):
        code = (
            f"import {name} as module\nfrom numba.core import event\n{before}\n"
            "with event.install_recorder('numba:compile') as recorder:\n"
            "    print(module.potential([2.0]), bool(recorder.buffer))"
        )
        root = tmp_path if name == "pkg.geo" else tmp_path / "pkg"
        value, compiled = python(code, PYTHONPATH=str(root), NUMBA_CACHE_DIR="")
        assert value == "-2.0"
        return compiled == "True"

    return call


def test_damaged_machine_code_is_replaced(compiles, tmp_path):
    assert compiles()
    (file,) = tmp_path.rglob("*.nbc")
    intact = file.read_bytes()
    file.write_bytes(intact[:1024] + bytes(1024) + intact[2048:])
    assert [compiles(), compiles()] == [True, False]


def test_a_file_is_cached_under_each_of_its_names(compiles):
    assert [compiles(name) for name in ("pkg.geo", "geo", "pkg.geo")] == [True, True, False]


@posix
def test_a_full_disk_neither_stops_a_call_nor_revives_older_code(compiles, tmp_path):
    assert compiles()
    with (tmp_path / "pkg" / "geo.py").open("a") as source:
        source.write("# Another version.\n")
    before = set(tmp_path.rglob("*"))
    assert compiles(before="import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (8192, 8192))")
    assert set(tmp_path.rglob("*")) == before
    assert compiles()


def test_large_input_works_with_the_compiler_switched_off():
    code = (
        "import numpy as np, symgeo as sg\n"
        "module, rows = sg.catalog.gaussian().compile(), np.full((100_000, 2), 2.0)\n"
        "print(module.potential(rows)[-1], *module.dual_projection(rows, [0, 0], [[1, 0]]).eta[-1])"
    )
    plain = sg.catalog.gaussian().compile("numpy")
    expected = [-4.0, *plain.dual_projection([2.0, 2.0], [0, 0], [[1, 0]]).eta]
    assert_allclose(np.array(python(code, NUMBA_DISABLE_JIT="1"), float), expected, atol=1e-12)


FORK_WHILE_BUSY = """
import os, signal, sys, threading, time, warnings
warnings.simplefilter("ignore", DeprecationWarning)  # Python 3.12 warns of forks among threads.
{setup}
busy = threading.Event()

def linger_in(function):
    def trace(frame, *_):
        if frame.f_code.co_name == function and not busy.is_set():
            busy.set()
            time.sleep(0.2)
    sys.settrace(trace)
    work()

thread = threading.Thread(target=linger_in, args=[{function!r}])
thread.start()
busy.wait()
if not os.fork():
    signal.alarm(60)
    os._exit(0 if work() == -2.0 else 1)
thread.join()
print(os.wait()[1], work())
"""


@posix
def test_a_fork_while_another_thread_loads_a_module():
    setup = (
        "import symgeo as sg\ngeometry = sg.catalog.gaussian()\n"
        "def work(): return geometry.compile('numba').potential([2.0])"
    )
    assert python(FORK_WHILE_BUSY.format(setup=setup, function="import_text")) == ["0", "-2.0"]


@posix
def test_a_fork_while_another_thread_compiles_a_generated_file(numba_text, tmp_path):
    (tmp_path / "geo.py").write_text(numba_text, encoding="utf-8")
    setup = "import geo\ndef work(): return geo.potential([2.0])"
    code = FORK_WHILE_BUSY.format(setup=setup, function="load_overload")
    assert python(code, PYTHONPATH=str(tmp_path)) == ["0", "-2.0"]


def test_a_module_has_no_property_whose_lock_a_child_could_inherit(numba_text):
    names = {node.id for node in ast.walk(ast.parse(numba_text)) if isinstance(node, ast.Name)}
    assert "cached_property" not in names
