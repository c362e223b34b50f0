"""Finding every row and column of a block that does not seem to be data."""

from __future__ import annotations

from typing import NamedTuple

from symgeo.tables.choice import Choice
from symgeo.tables.number_block import NumberBlock
from symgeo.tables.screening import cells, codes, named, summaries, sums


class Suspects(NamedTuple):
    """What is wrong with each row and each column, by its place in the grid."""

    rows: dict[int, str]
    columns: dict[int, str]


def screen(block: NumberBlock, choice: Choice) -> Suspects:
    """Run each check on what the checks before it have left.

    A check gives its reasons by place in `block.values`. Those after `cells.faults` meet no NaN.
    """
    suspects = Suspects({}, {})

    def set_aside(rows: dict[int, str], columns: dict[int, str]) -> NumberBlock:
        if not rows and not columns:
            return block
        suspects.rows.update({block.rows[i]: reason for i, reason in rows.items()})
        suspects.columns.update({block.columns[j]: reason for j, reason in columns.items()})
        return block.without(suspects.rows, suspects.columns)

    def doubted_rows(found: dict[int, str]) -> dict[int, str]:
        return {i: why for i, why in found.items() if block.rows[i] not in choice.vouched_rows}

    def doubted_columns(found: dict[int, str]) -> dict[int, str]:
        vouched = choice.vouched_columns
        return {j: why for j, why in found.items() if block.columns[j] not in vouched}

    if not block.grid.is_transposed_header:
        block = set_aside(doubted_rows(named.second_table(block)), {})
    block = set_aside(doubted_rows(named.rows(block)), {})
    block = set_aside(cells.rows_without_numbers(block), {})
    block = set_aside({}, doubted_columns(named.columns(block)) | named.repeated(block))
    faults = cells.faults(block, choice.vouched_columns)
    faulty_rows = [block.rows[i] for i in faults.rows]
    block = set_aside(faults.rows, faults.columns)
    width = len(block.columns)
    for row_check in summaries.totals, summaries.statistics, codes.samples:
        if block.values.size:
            block = set_aside(doubted_rows(row_check(block)), {})
    for column_check in sums.totals, codes.columns, sums.beside_a_whole:
        if block.values.size and not choice.vouched_columns.issuperset(block.columns):
            block = set_aside({}, doubted_columns(column_check(block)))
    if len(block.columns) < width:
        # The bad cells may have left with these columns. The next screening finds any that stay.
        for row in faulty_rows:
            del suspects.rows[row]
    else:
        set_aside(cells.rows_of_zeros(block), {})
    return suspects
