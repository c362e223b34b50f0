"""The cache, saved files and outputs, when the disk or the process misbehaves."""

import ast
import io
import os
import re
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import symgeo as sg
from symgeo import files
from symgeo.cli import outputs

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


def fail_to_replace(monkeypatch, name, error):
    """Make the renaming of any file to `name` raise an error."""
    replace = Path.replace

    def replace_unless_named(self, target):
        if Path(target).name == name:
            raise error
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", replace_unless_named)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


# Machine code


@pytest.fixture(scope="module")
def numba_text():
    return Path(sg.catalog.gaussian().compile("numba").__file__).read_text(encoding="utf-8")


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
    assert python(FORK_WHILE_BUSY.format(setup=setup, function="_import")) == ["0", "-2.0"]


@posix
def test_a_fork_while_another_thread_compiles_a_generated_file(numba_text, tmp_path):
    (tmp_path / "geo.py").write_text(numba_text, encoding="utf-8")
    setup = "import geo\ndef work(): return geo.potential([2.0])"
    code = FORK_WHILE_BUSY.format(setup=setup, function="load_overload")
    assert python(code, PYTHONPATH=str(tmp_path)) == ["0", "-2.0"]


def test_a_module_has_no_property_whose_lock_a_child_could_inherit(numba_text):
    names = {node.id for node in ast.walk(ast.parse(numba_text)) if isinstance(node, ast.Name)}
    assert "cached_property" not in names


# JAX


def test_jax_multiplies_at_full_precision():
    """Only a GPU would show the error, so this reads the precision that each product asks for."""
    import jax

    module, theta = sg.catalog.dirichlet().compile("jax"), np.array([[1.0, 2.0, 3.0]])
    flat = np.ones(3), np.eye(3)[:2]
    project = jax.jit(lambda eta: module.dual_projection(eta, *flat).theta.sum())

    def everything(rows):
        return (
            module.metric(rows),
            module.from_mixed(*module.to_mixed(rows, *flat), *flat),
            module.geodesic(rows, 2 * rows, 0.5),
            jax.grad(project)(rows),
        )

    program = str(jax.make_jaxpr(everything)(theta))
    products = re.findall(r"dot_general\[(.*?)\] ", program, re.DOTALL)
    assert {"Precision.HIGHEST" in settings for settings in products} == {True}
    assert jax.config.jax_default_matmul_precision is None


# Saved files


@posix
@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_saving_keeps_a_link_and_a_mode(tmp_path, link, mode):
    real, other = files.write_text(tmp_path / "real", "old"), tmp_path / "other"
    real.chmod(mode)
    link(other, real)
    files.write_text(other, "new")
    assert contents(tmp_path) == {"real": "new", "other": "new"}
    assert other.samefile(real)
    assert stat.S_IMODE(real.stat().st_mode) == mode


@posix
def test_a_draft_is_private_and_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    new = files.write_text(tmp_path / "new", "text")
    assert new.stat().st_mode == (tmp_path / "usual").stat().st_mode
    with files.atomic(new) as draft:
        assert stat.S_IMODE(draft.stat().st_mode) == 0o600


@posix
def test_saving_to_a_pipe_or_a_dangling_link(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with io.FileIO(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        outputs.write_all({tmp_path / "pipe": "through"})
        assert reader.read() == b"through"
    (tmp_path / "link").symlink_to("missing")
    files.write_text(tmp_path / "link", "found")
    assert (tmp_path / "missing").read_text() == "found"


@pytest.mark.parametrize("stubborn", ["first", "added", "last"])
@pytest.mark.parametrize("error", [PermissionError, KeyboardInterrupt])
def test_outputs_are_replaced_all_or_none(tmp_path, monkeypatch, stubborn, error):
    old, names = {"first": "old", "last": "old"}, ["first", "added", "last"]
    outputs.write_all({tmp_path / name: text for name, text in old.items()})
    with monkeypatch.context() as patch, pytest.raises(error):
        fail_to_replace(patch, stubborn, error)
        outputs.write_all({tmp_path / name: "new" for name in names})
    assert contents(tmp_path) == old
    outputs.write_all({tmp_path / name: "new" for name in names})
    assert contents(tmp_path) == dict.fromkeys(names, "new")


def test_an_error_names_the_file_and_not_its_draft(tmp_path):
    with pytest.raises(FileNotFoundError) as caught, files.atomic(tmp_path / "model.json") as draft:
        draft.unlink()
    assert caught.value.filename == str(tmp_path / "model.json")
