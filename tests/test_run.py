"""The environments that run.py sets up."""

import ast
import os
import runpy
import shutil
import sys
import tomllib
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and forks")


@pytest.fixture
def runner(tmp_path):
    """The names of a copy of run.py, whose .venv is in a scratch folder."""
    for name in "run.py", "pyproject.toml":
        shutil.copy(ROOT / name, tmp_path)
    return runpy.run_path(str(tmp_path / "run.py"))["install"].__globals__


def test_run_tells_an_old_python_what_it_needs(monkeypatch):
    text = (ROOT / "run.py").read_text(encoding="utf-8")
    before_any_function = ast.parse(text[: text.index("\ndef ")])
    ast.parse(text, feature_version=(3, 7))
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"needs Python 3\.11"):
        patch.setattr(sys, "version_info", (3, 8, 18))
        exec(compile(before_any_function, "run.py", "exec"), {})


@pytest.mark.parametrize(("has_ensurepip", "expected"), [(True, "-m pip"), (False, "uv pip")])
def test_run_installs_into_an_environment_without_pip(runner, monkeypatch, has_ensurepip, expected):
    environment = runner["TASKS"]["test"].environment
    venv.create(environment.folder, symlinks=os.name != "nt")
    succeeds, done = runner["succeeds"], []

    def skip_ensurepip(python, arguments):
        done.append(" ".join(arguments))
        return has_ensurepip if "ensurepip" in arguments else succeeds(python, arguments)

    monkeypatch.setattr(shutil, "which", lambda name: name)
    runner.update(succeeds=skip_ensurepip, call=lambda command: done.append(" ".join(command)))
    runner["install"](environment, "test")
    assert done[-2] == "-m ensurepip"
    assert f"{expected} install" in done[-1]


@posix
def test_run_names_an_environment_whose_python_is_gone(runner):
    environment = runner["TASKS"]["demo"].environment
    environment.python.parent.mkdir(parents=True)
    environment.python.symlink_to("removed")
    with pytest.raises(SystemExit, match=r"Delete \.venv"):
        runner["install"](environment, "")


def test_the_lowest_environment_stands_apart_and_pins_every_dependency(runner):
    environment, commands = runner["TASKS"]["test-lowest"].environment, []
    runner.update(succeeds=lambda python, arguments: True, call=commands.append)
    runner["install"](environment, "test")
    ((python, *_, option, pins),) = commands
    assert (".venv-lowest" in Path(python).parts, option) == (True, "--constraint")
    pinned = Path(pins).read_text(encoding="utf-8").split()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert {bound.replace(">=", "==") for bound in project["dependencies"]} <= set(pinned)
    assert any(pin.startswith("dask==") for pin in pinned)  # A constraint may name no extras.
