"""Workbooks give only the numbers that they show."""

import datetime

import openpyxl
import pytest

import symgeo as sg
from tests.tables.samples import PARTS, VALUES


def workbook(**extra):
    book = openpyxl.Workbook()
    book.active.append(["site", *PARTS, *extra])
    for i, row in enumerate(VALUES):
        book.active.append([f"s{i}", *row, *(column[i] for column in extra.values())])
    return book


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["#REF!"] * 5, "'#REF!' is not a number"),
        (["=B2*2"] * 5, "formula with no saved value"),
        (["1.5", "2", "7", "3", "9"], "'1.5' is stored as text"),
        ([1.5, 2.5, datetime.date(2024, 5, 1), 3.5, 1.1], "'2024-05-01' is not a number"),
        ([1.5, 2.5, True, 3.5, 1.1], "'True' is not a number"),
    ],
    ids=range(5),
)
def test_a_workbook_gives_only_its_numbers(read, column, message):
    with pytest.raises(sg.DataError, match=message):
        read(workbook(Cd=column))


def test_what_a_sheet_hides_is_never_fitted(read, advised):
    book = workbook(Cd=[1.5, 2.5, 0.4, 3.5, 1.1])
    book.active.column_dimensions["E"].hidden = True
    book.active.row_dimensions[3].hidden = True
    book.active.merge_cells("B6:C6")
    assert advised(book) == "--exclude Cd --drop-rows 2,5"
    with pytest.raises(sg.DataError, match="the cell is hidden"):
        read(book, columns=["sand,Cd"])


def test_a_sheet_must_be_named_only_among_several_tables(read):
    book = workbook()
    book.create_sheet("Read me", 0).append(["Sampled in", 2020])
    table = read(book)
    assert table.values.to_numpy().tolist() == VALUES
    assert table.notes == ["skipped the sheet 'Read me', which has no table"]
    book.create_sheet("More").append([1, 2])
    with pytest.raises(sg.DataError, match="--sheet"):
        read(book)


def test_dates_are_labels_and_hidden_sheets_are_passed_over(read):
    book = workbook(taken=[datetime.date(2024, 5, day) for day in range(1, 6)])
    for state in "hidden", "veryHidden":
        sheet = book.create_sheet(state)
        sheet.append([1, 2])
        sheet.sheet_state = state
    table = read(book)
    assert (table.values.to_numpy().tolist(), list(table.labels)) == (VALUES, ["site", "taken"])
    assert table.notes == ["skipped the hidden sheet 'hidden'"]
