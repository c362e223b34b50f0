"""Rows and columns that their names give away."""

from __future__ import annotations

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from symgeo.tables import names, numbers
from symgeo.tables.number_block import NumberBlock
from symgeo.tables.numbers import Array

# So many names that end alike, as "north site" and "south site" do, are a series of data.
_SERIES_LENGTH = 3


def rows(block: NumberBlock) -> dict[int, str]:
    """Summaries, a repeated header, and in a turned table the file's columns of annotation."""
    labels = [block.labels(i) for i in range(len(block.rows))]
    firsts = [row[0] if row else "" for row in labels]
    mentions = {label: names.mentions_summary(label) for label in set(firsts)}
    summaries = {i for i, label in enumerate(firsts) if mentions[label]}
    if 2 * len(summaries) > len(firsts):
        summaries = {i for i in summaries if names.is_summary(firsts[i])}  # A table of means.
    if 2 * len(summaries) > len(firsts):
        summaries = set()
    # In a later label "total" may be a category, but then the row seldom tops those above it.
    tops = (block.values[2:] >= block.values[1:-1] + block.values[:-2]).all(axis=1)
    summaries |= {
        i for i in (np.flatnonzero(tops) + 2).tolist() if any(map(names.mentions_total, labels[i]))
    }
    summaries = names.with_neighbouring_statistics(summaries, firsts)
    reasons = dict.fromkeys(summaries, "named as a summary")
    reasons |= {
        i: "named as a detection limit or a blank"
        for i, label in enumerate(firsts)
        if names.is_limit_or_blank(label)
    }
    if len(firsts) > 1 and names.is_heading_of(firsts[0], firsts[1:]):
        reasons[0] = "named as a header; if it is one, give --header-line"
    if block.grid.is_transposed_header:
        reasons |= _identifiers(firsts, block.values)
        reasons |= {
            i: "named as an annotation"
            for i, name in enumerate(firsts)
            if names.is_annotation(name)
        }
    header = block.grid.names
    return reasons | {
        i: "repeats the header"
        for i, row in enumerate(block.rows)
        if block.grid.rows[row] == header
    }


def columns(block: NumberBlock) -> dict[int, str]:
    """Summaries, identifiers, columns with no name, and what cannot be a part of a whole."""
    titles = block.names
    summaries = {j for j, name in enumerate(titles) if names.is_summary(name)}
    summaries = names.with_neighbouring_statistics(summaries, titles)
    reasons = {j: "has no name" for j, at in enumerate(block.columns) if at in block.grid.unnamed}
    measured = set(map(names.words, titles))
    for j, name in enumerate(titles):
        if names.words(name).startswith("unnamed"):  # As pandas calls a column that had none.
            reasons[j] = "has no name"
        elif block.compositional and (names.is_circumstance(name) or names.is_annotation(name)):
            reasons[j] = "named as something other than a part"
        elif block.compositional and names.is_ratio(name, measured):
            reasons[j] = "named as a ratio of other columns"
        elif names.is_uncertainty(name, measured):
            reasons[j] = "named as an uncertainty"
    reasons |= dict.fromkeys(summaries, "named as a summary")
    return reasons | _identifiers(titles, block.values.T)


def second_table(block: NumberBlock) -> dict[int, str]:
    """The rows from a second header on, whose numbers the first header does not name."""
    is_blank: NDArray[np.bool_] = np.asarray(np.isnan(block.values).all(axis=1))
    filled = np.flatnonzero(~is_blank)
    if len(block.columns) < 2 or not filled.size:
        return {}
    for i in (filled[0] + np.flatnonzero(is_blank[filled[0] : filled[-1]])).tolist():
        cells = [block.cell(i, j) for j in range(len(block.columns))]
        are_names = all(map(_may_be_a_name, cells)) and len(set(cells)) == len(cells)
        if are_names and cells != block.names:
            reason = (
                f"in a second table, whose other names are at {block.grid.places[block.rows[i]]}"
            )
            return dict.fromkeys(range(i, len(block.rows)), reason)
    return {}


def _may_be_a_name(cell: str) -> bool:
    # Sodium is spelt like "not available".
    is_missing = numbers.stands_for_a_number(cell) and not names.is_chemical(cell)
    is_value = is_missing or numbers.looks_numeric(cell) or numbers.is_qualified(cell)
    return bool(cell) and not is_value and not names.is_only_unit(cell)


def repeated(block: NumberBlock) -> dict[int, str]:
    """Columns that share a name, which a model could not tell apart."""
    counts = Counter(block.names)
    return {
        j: "two columns are named alike; rename one to use them"
        for j, name in enumerate(block.names)
        if counts[name] > 1
    }


def _identifiers(titles: list[str], series: Array) -> dict[int, str]:
    endings = [names.words(title).rpartition(" ")[-1] for title in titles]
    counts = Counter(endings)
    are_whole = (np.isnan(series) | (series == np.round(series))).all(axis=1)
    return {
        place: "named as an identifier or a date"
        for place, (title, ending, is_whole) in enumerate(zip(titles, endings, are_whole))
        if names.is_key(title)
        or names.is_unit_of_sampling(title)
        or (is_whole and names.is_numbering(title) and counts[ending] < _SERIES_LENGTH)
    }
