"""Saved files and outputs, when the disk misbehaves."""

import io
import os
import stat
from pathlib import Path

import pytest

from symgeo import files
from symgeo.cli import outputs

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and forks")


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
