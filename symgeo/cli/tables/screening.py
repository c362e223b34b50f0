"""Rows and columns of numbers that are evidently not data."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from symgeo.analysis.blocks import Array

_IDENTIFIER = re.compile(
    r"(.*[ _.])?(id|code|index|nr|number|row|sample|group|year|month|week|day|date"
    r"|site|station|location|plot|batch|rep|replicate|subject|treatment|class|type)\.?|#",
    re.IGNORECASE,
)
_UNNAMED = re.compile(r"column 1|unnamed.*", re.IGNORECASE)
_SUMMARY = re.compile(r"(grand |sub)?(total|sum|mean|average)s?:?", re.IGNORECASE)
_WHOLES = (1, 100, 1000, 1_000_000)


def stray_columns(values: Array, names: list[str], compositional: bool) -> dict[int, str]:
    """For each column that is not a measurement, the reason."""
    reasons = {
        j: why
        for j, name in enumerate(names)
        if (why := _not_measured(values[:, j], name, compositional))
    }
    kept = [j for j in range(len(names)) if j not in reasons]
    reasons |= {kept[j]: "is the total of other columns" for j in _totals(values[:200, kept])}
    kept = [j for j in kept if j not in reasons]
    if compositional and (run := _closed_run(values[:200, kept])):
        inside, whole = run
        why = (
            f"stands beside parts, {names[kept[inside[0]]]} to {names[kept[inside[-1]]]}, that "
            f"already add up to {whole}"
        )
        reasons |= {j: why for place, j in enumerate(kept) if place not in inside}
    return dict(sorted(reasons.items()))


def summary_rows(values: Array, labels: list[list[str]]) -> list[int]:
    """The rows that are named as totals or means, or that are the total of all the others."""
    named = [i for i, row in enumerate(labels) if any(map(_SUMMARY.fullmatch, row))]
    rest = np.delete(values, named, axis=0).sum(axis=0) - values
    adds_up = (np.abs(values - rest) <= 0.02 * np.abs(rest)).all(axis=1) & values.any(axis=1)
    return sorted({*named, *np.flatnonzero(adds_up & (len(values) > 3)).tolist()})


def _not_measured(column: Array, name: str, compositional: bool) -> str | None:
    if _SUMMARY.fullmatch(name):
        return "is named as a total"
    if len(column) < 4:
        return None
    steps, whole = np.diff(column), bool((column == np.round(column)).all())
    distinct = whole and len(np.unique(column)) == len(column)
    if distinct and ((steps == 1).mean() > 0.7 or (steps == -1).all()):
        return "counts the rows"
    if (whole and _IDENTIFIER.fullmatch(name)) or (distinct and _UNNAMED.fullmatch(name)):
        return "is an identifier"
    if compositional and column[0] and not steps.any():
        return "has the same value in every row"
    return None


def _totals(values: Array) -> Iterator[int]:
    """Columns that equal the sum of all the others, or of at least two next to them."""
    sums = np.column_stack([np.zeros(len(values)), np.cumsum(values, axis=1)])
    means = sums.mean(axis=0)
    for j, column in enumerate(values.T if len(values) > 2 else ()):
        start = np.abs(means[j] - means[: max(j - 1, 0)] - column.mean())
        stop = np.abs(means[j + 3 :] - means[j + 1] - column.mean())
        candidates = [sums[:, -1] - column] if values.shape[1] > 2 else []
        candidates += [sums[:, j] - sums[:, start.argmin()]] if len(start) else []
        candidates += [sums[:, j + 3 + stop.argmin()] - sums[:, j + 1]] if len(stop) else []
        if column.all() and any(
            (np.abs(total - column) <= 0.005 * np.abs(column)).all() for total in candidates
        ):
            yield j


def _closed_run(values: Array) -> tuple[list[int], int] | None:
    """Some but not all of the columns, which add up to 1, 100 or the like in nearly every row."""

    def closes(totals: Array, whole: int) -> bool:
        return bool((np.abs(totals / whole - 1) <= 0.012).mean() >= 0.9)

    count, everything = values.shape[1], values.sum(axis=1)
    if len(values) < 3 or count < 3 or any(closes(everything, whole) for whole in _WHOLES):
        return None
    sums = np.column_stack([np.zeros(len(values)), np.cumsum(values, axis=1)])
    means = np.median(sums, axis=0) if len(values) < 8 else sums.mean(axis=0)
    for whole in _WHOLES:
        for j in range(count):
            if closes(everything - values[:, j], whole):
                return [i for i in range(count) if i != j], whole
        for start in range(count - 1):
            stop = start + 2 + int(np.abs(means[start + 2 :] - means[start] - whole).argmin())
            if closes(sums[:, stop] - sums[:, start], whole) and not closes(
                values[:, start:stop].max(axis=1), whole
            ):
                return list(range(start, stop)), whole
    return None
