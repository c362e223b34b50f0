"""Set up a virtual environment in .venv, and run one task in it. Needs only Python 3.11+.

python run.py demo                 the whole job on real data
python run.py test [ARGS]          the tests
python run.py test-lowest [ARGS]   the tests on the lowest versions allowed, in .venv-lowest
python run.py lint                 ruff, mypy and the import contracts
python run.py generate             refresh generated/
python run.py docs                 build the manual in site/
python run.py notebooks            open the notebooks
python run.py bench [--quick]      the benchmarks
"""

import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from typing import NamedTuple

# Older versions fail on the annotations below, so this comes first. They must still be able to
# parse the whole file, so it has no `:=`.
OLDEST_PYTHON = (3, 11)
NEEDS_PYTHON = "symgeo needs Python {}.{} or later".format(*OLDEST_PYTHON)
if sys.version_info < OLDEST_PYTHON:
    sys.exit(f"{NEEDS_PYTHON}, but this is {sys.version.split()[0]}. Run it with a newer one.")

ROOT = Path(__file__).resolve().parent
PROJECT = ROOT / "pyproject.toml"


class Environment(NamedTuple):
    """A virtual environment. With `lowest`, each dependency is held at its lower bound."""

    name: str
    lowest: bool = False

    @property
    def folder(self) -> Path:
        return ROOT / self.name

    @property
    def python(self) -> Path:
        return self.folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


class Task(NamedTuple):
    """The extra that a task needs, the arguments of its calls to Python, and where they run."""

    extra: str
    calls: list[list[str]]
    environment: Environment = Environment(".venv")


PYTEST = ["-m", "pytest", "-n", "auto", "--maxprocesses=4", "--dist=loadgroup", "-q"]
TASKS = {
    "demo": Task("", [["-m", "symgeo", "demo"]]),
    "test": Task("test", [PYTEST]),
    "test-lowest": Task("test", [PYTEST], Environment(".venv-lowest", lowest=True)),
    "lint": Task(
        "lint",
        [
            ["-m", "ruff", "check"],
            ["-m", "ruff", "format", "--check"],
            ["-m", "mypy"],
            ["-c", "from importlinter.cli import lint_imports_command as run; run()"],
        ],
    ),
    "generate": Task("", [["-m", "tests.catalogue_files"]]),
    "docs": Task("docs", [["-m", "mkdocs", "build", "--strict"]]),
    "notebooks": Task("notebooks", [["-m", "jupyterlab", "notebooks"]]),
    "bench": Task("bench", [["-m", "benchmarks"]]),
}


def install(environment: Environment, extra: str) -> None:
    """Install the project with one extra, unless that was done since pyproject.toml changed."""
    name, python = environment.name, environment.python
    stamp, wanted = environment.folder / f"installed-{extra}", PROJECT.read_bytes()
    if python.exists() and stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing into {name} ...", flush=True)
    if not python.exists() and not python.is_symlink():
        venv.create(environment.folder, symlinks=os.name != "nt")
    if not succeeds(python, ["-c", f"import sys; sys.exit(sys.version_info < {OLDEST_PYTHON})"]):
        sys.exit(
            f"{NEEDS_PYTHON}, but the one in {name} is older or gone. Delete {name} and retry."
        )
    command = [*installer(python), "--quiet", "--editable", f".[{extra}]" if extra else "."]
    if environment.lowest:
        pins = environment.folder / "lowest.txt"
        pins.write_text("\n".join(lowest_versions()), encoding="utf-8")
        command += ["--constraint", str(pins)]
    call(command)
    stamp.write_bytes(wanted)


def lowest_versions() -> list[str]:
    """Each lower bound as an exact version, so that one which cannot be installed is an error."""
    import tomllib  # Older versions lack it, and must reach the message above.

    project = tomllib.loads(PROJECT.read_text(encoding="utf-8"))["project"]
    groups = project["dependencies"], *project["optional-dependencies"].values()
    bounds = [
        re.match(r"(?P<name>[\w.-]+)(\[.*\])?>=(?P<version>[\d.]+)", requirement)
        for group in groups
        for requirement in group
    ]
    return sorted({f"{bound['name']}=={bound['version']}" for bound in bounds if bound})


def installer(python: Path) -> list[str]:
    """The command that installs into an environment. One that uv made has no pip at first."""
    if succeeds(python, ["-c", "import pip"]) or succeeds(python, ["-m", "ensurepip"]):
        return [str(python), "-m", "pip", "install"]
    if shutil.which("uv"):
        return ["uv", "pip", "install", "--python", str(python)]
    sys.exit("This Python has no ensurepip. Install it (python3-venv on Debian) or uv, and retry.")


def succeeds(python: Path, arguments: list[str]) -> bool:
    """Whether this Python runs these arguments without an error. It shows nothing."""
    try:
        return subprocess.run([python, *arguments], capture_output=True).returncode == 0
    except OSError:
        return False


def call(command: list[str]) -> None:
    """Run a command, and stop if it fails."""
    status = subprocess.call(command, cwd=ROOT)
    if status:
        sys.exit(status)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    task = TASKS[sys.argv[1]]
    install(task.environment, task.extra)
    for arguments in task.calls:
        call([str(task.environment.python), *arguments, *sys.argv[2:]])
