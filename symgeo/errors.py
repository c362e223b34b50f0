"""The errors that symgeo raises."""

from typing import Any


class SymgeoError(Exception):
    """Base of every error that symgeo raises."""


class InputError(SymgeoError, ValueError):
    """An argument or a file cannot be used."""


class FormulaError(InputError):
    """A formula, its domain or its symbols cannot be read."""


class HypothesisError(InputError):
    """A potential fails a hypothesis, so it defines no geometry to compute in."""


class DataError(InputError):
    """A table or an array holds a value that the analysis cannot use.

    Given a `row`, and perhaps how to name its `column`, the message begins with that place.

    Attributes:
        row: The number of the row at fault, from 0, if there is one.
        detail: The message without the row.
    """

    def __init__(
        self, problem: str = "", *, row: int | None = None, column: str | None = None
    ) -> None:
        self.row = row
        self.detail = problem
        if row is not None:
            self.detail = f", {column}: {problem}." if column else f": {problem}."
        super().__init__(problem if row is None else f"row {row}{self.detail}")


class ModelFileError(InputError):
    """A saved model is damaged, or comes from a newer release."""


class DomainError(InputError):
    """A generated module was given a point outside the domain, or an array of the wrong shape."""


class RowOutsideDomainError(DomainError):
    """A row of a fit is outside the domain. `column` is the one to blame, if that can be told."""

    def __init__(
        self, message: str, row: int, column: int | None, values: Any, domain: str
    ) -> None:
        super().__init__(message, row, column, values, domain)
        self.row, self.column, self.values, self.domain = row, column, values, domain

    def __str__(self) -> str:
        return str(self.args[0])


class TooFewRowsError(DomainError):
    """The distinct rows are too few to determine a flat of this dimension."""


class ConvergenceError(SymgeoError, ValueError):
    """Some rows have no projection, or it was not reached."""


class TooLongError(InputError):
    """A formula would be too long to be of use, or took too long to derive."""


class SoundnessWarning(UserWarning):
    """Ball arithmetic contradicted an exact derivation. That is a fault of symgeo's."""
