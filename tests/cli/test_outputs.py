"""Nothing is lost, and nothing is half written."""

import pytest

import symgeo as sg
from symgeo.cli import outputs


def test_a_folder_in_the_place_of_an_output_is_refused_before_any_work(tmp_path):
    (tmp_path / "axes.csv").mkdir()
    with pytest.raises(sg.InputError, match=r"axes\.csv is a folder"):
        outputs.require_free([tmp_path / name for name in outputs.PCA_FILES], True)


def test_an_interruption_leaves_no_file(tmp_path):
    class Interrupting(str):
        def encode(self):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        outputs.write_all({tmp_path / "a": "whole", tmp_path / "b": Interrupting()})
    assert not list(tmp_path.iterdir())
