"""Checking an estimator's arguments, and wording its errors."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from symgeo.analysis.blocks import Array, dense
from symgeo.analysis.columns import Columns
from symgeo.errors import DataError, InputError, RowOutsideDomainError


def checked_weights(sample_weight: Any, count: int) -> Array | None:
    """One finite weight for each row, or None."""
    if sample_weight is None:
        return None
    weights = dense(sample_weight)
    weights = np.full(count, weights) if weights.ndim == 0 else weights
    if weights.shape != (count,):
        raise DataError(f"sample_weight must have shape ({count},), not {weights.shape}")
    if not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise DataError(
            "sample_weight must be finite and not negative, and the weights cannot all be zero"
        )
    return weights


def seed_from(random_state: Any) -> int:
    """A seed that does not touch the global random state."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4))
    if random_state is not None and not (
        isinstance(random_state, int | np.integer) and random_state >= 0
    ):
        raise InputError(f"random_state must be an integer or a generator, not {random_state!r}")
    return int(random_state or 0)


@contextlib.contextmanager
def as_data_error() -> Iterator[None]:
    """Raise scikit-learn's complaints about input as ours."""
    try:
        yield
    except ValueError as error:
        raise DataError(str(error)) from None


@contextlib.contextmanager
def naming_cells(columns: Columns) -> Iterator[None]:
    """Put a generated module's complaint about a row of η in terms of the user's table."""
    try:
        yield
    except RowOutsideDomainError as error:
        column, values = error.column, columns.from_eta(error.values[None])[0]
        if columns.size != columns.count:
            column = int(values.argmin()) if values.min() < 1e-15 else None
        value = "the row" if column is None else f"{values[column]:g}"
        problem = f"{value} is outside the domain of the data, {error.domain}"
        if column is not None and values[column] < 0:
            problem += ". Negative values in data need another geometry"
        elif column is None or values[column] in (0, 1):
            problem += (
                ". Points on its boundary need a divergence that is finite there, and "
                'subspace="primal"'
            )
        columns.fail(error.row, column, problem)
