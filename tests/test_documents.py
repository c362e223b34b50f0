"""The examples in the README, the manual and the notebooks."""

import re
import shlex
from pathlib import Path

import pytest

from symgeo.cli import main
from tests.notebook_files import NOTEBOOKS, execute

ROOT = Path(__file__).resolve().parent.parent
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
    if re.search("```(python|sh\nsymgeo)", page.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    for block in re.findall(r"```sh\n(symgeo.*?)```", text, re.DOTALL):
        for line in block.splitlines():
            with pytest.raises(SystemExit, match="0"):
                main(shlex.split(line)[1:])


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebooks_run_and_stay_small(path):
    assert any(cell.get("outputs") for cell in execute(path).cells)
    assert path.stat().st_size < 300_000
