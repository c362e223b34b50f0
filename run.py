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
import subprocess
import sys
import venv
from pathlib import Path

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
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Installing into .venv ...", flush=True)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    call(["-m", "pip", "install", "--quiet", "--editable", f".[{extra}]" if extra else "."])
    stamp.write_bytes(wanted)


def call(arguments: list[str]) -> None:
    """Run the environment's Python, and stop if it fails."""
    if status := subprocess.call([PYTHON, *arguments], cwd=ROOT):
        sys.exit(status)


if __name__ == "__main__":
    if sys.version_info < (3, 11) or len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    needs, calls = TASKS[sys.argv[1]]
    install(needs)
    for command in calls:
        call([*command, *sys.argv[2:]])
