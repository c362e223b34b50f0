"""Set up a virtual environment in .venv, and run one task in it. Needs only Python 3.11+.

python run.py demo              the whole job on real data
python run.py test [ARGS]       the tests
python run.py lint              ruff, mypy and the import contracts
python run.py generate          refresh generated/
python run.py docs              build the manual in site/
python run.py notebooks         open the notebooks
python run.py bench [--quick]   the benchmarks
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

# Older versions fail on the annotations below, so this comes first. They must still be able to
# parse the whole file, so it has no `:=`.
OLDEST_PYTHON = (3, 11)
NEEDS_PYTHON = "symgeo needs Python {}.{} or later".format(*OLDEST_PYTHON)
if sys.version_info < OLDEST_PYTHON:
    sys.exit(f"{NEEDS_PYTHON}, but this is {sys.version.split()[0]}. Run it with a newer one.")

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# For each task: the extra that it needs, and the arguments of its calls to Python.
TASKS = {
    "demo": ("", [["-m", "symgeo", "demo"]]),
    "test": (
        "test",
        [["-m", "pytest", "-n", "auto", "--maxprocesses=4", "--dist=loadgroup", "-q"]],
    ),
    "lint": (
        "lint",
        [
            ["-m", "ruff", "check"],
            ["-m", "ruff", "format", "--check"],
            ["-m", "mypy"],
            ["-c", "from importlinter.cli import lint_imports_command as run; run()"],
        ],
    ),
    "generate": ("", [["-m", "tests.catalogue_files"]]),
    "docs": ("docs", [["-m", "mkdocs", "build", "--strict"]]),
    "notebooks": ("notebooks", [["-m", "jupyterlab", "notebooks"]]),
    "bench": ("bench", [["-m", "benchmarks"]]),
}


def install(extra: str) -> None:
    """Install the project with one extra, unless that was done since pyproject.toml changed."""
    stamp, wanted = ENVIRONMENT / f"installed-{extra}", (ROOT / "pyproject.toml").read_bytes()
    if PYTHON.exists() and stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Installing into .venv ...", flush=True)
    if not PYTHON.exists() and not PYTHON.is_symlink():
        venv.create(ENVIRONMENT, symlinks=os.name != "nt")
    if not succeeds(["-c", f"import sys; sys.exit(sys.version_info < {OLDEST_PYTHON})"]):
        sys.exit(f"{NEEDS_PYTHON}, but the one in .venv is older or gone. Delete .venv and retry.")
    call([*installer(), "--quiet", "--editable", f".[{extra}]" if extra else "."])
    stamp.write_bytes(wanted)


def installer() -> list[str]:
    """The command that installs into the environment. One that uv made has no pip at first."""
    if succeeds(["-c", "import pip"]) or succeeds(["-m", "ensurepip"]):
        return [str(PYTHON), "-m", "pip", "install"]
    if shutil.which("uv"):
        return ["uv", "pip", "install", "--python", str(PYTHON)]
    sys.exit("This Python has no ensurepip. Install it (python3-venv on Debian) or uv, and retry.")


def succeeds(arguments: list[str]) -> bool:
    """Whether the environment's Python runs these arguments without an error. It shows nothing."""
    try:
        return subprocess.run([PYTHON, *arguments], capture_output=True).returncode == 0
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
    needs, calls = TASKS[sys.argv[1]]
    install(needs)
    for arguments in calls:
        call([str(PYTHON), *arguments, *sys.argv[2:]])
