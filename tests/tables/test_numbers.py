"""Cells as numbers."""

import pytest

from symgeo.tables import numbers
from tests.tables.samples import CLEAN, VALUES


@pytest.mark.parametrize("mark", ".,")
def test_the_quick_reading_of_numbers_agrees_with_the_full_one(mark, rng):
    cells = ["".join(rng.choice(list("0123.,e-+_ "), rng.integers(6))) for _ in range(5000)]
    quick = {cell: numbers.parse_plain([cell], mark) for cell in cells}
    accepted = {cell: value[0] for cell, value in quick.items() if value is not None}
    assert len(accepted) > 100
    assert accepted == {cell: numbers.parse(cell, mark) for cell in accepted}


def test_full_width_digits_are_numbers(read):
    assert read(CLEAN.replace("5.5", "\uff15\uff0e\uff15")).values.to_numpy().tolist() == VALUES
