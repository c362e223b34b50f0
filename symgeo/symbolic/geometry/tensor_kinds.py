"""The list of tensors: the symbol, the indices and the symmetry of each."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple


class Symmetry(NamedTuple):
    """Two places whose indices may be swapped, and the sign that the swap gives."""

    first: int
    second: int
    sign: int


@dataclass(frozen=True)
class TensorKind:
    """All that a tensor is, apart from its components.

    Attributes:
        symbol: Its name in text.
        latex: Its name in LaTeX.
        upper: The letter of its upper index, if it has one. That index comes first.
        lower: The letters of its lower indices.
        symmetry: What spares deriving and listing half of the components.
    """

    symbol: str
    latex: str
    upper: str
    lower: str
    symmetry: Symmetry | None

    @property
    def letters(self) -> str:
        """The letters of all the indices, in order."""
        return self.upper + self.lower

    @property
    def order(self) -> int:
        """The number of indices."""
        return len(self.letters)

    def marked(self, mark: Mark) -> TensorKind:
        """The same tensor of another connection."""
        return replace(self, symbol=self.symbol + mark.text, latex=self.latex + mark.latex)


class Mark(NamedTuple):
    """What follows a tensor's symbol to tell which connection it belongs to."""

    text: str
    latex: str


PRIMAL_MARK, DUAL_MARK, LEVI_CIVITA_MARK = Mark("", ""), Mark("*", "^*"), Mark("0", r"^\circ")

METRIC = TensorKind("g", "g", "", "ij", Symmetry(0, 1, sign=1))
CUBIC = TensorKind("C", "C", "", "ijk", Symmetry(0, 1, sign=1))
CHRISTOFFEL = TensorKind("Gamma", r"\Gamma", "k", "ij", Symmetry(1, 2, sign=1))
DUAL_CHRISTOFFEL = CHRISTOFFEL.marked(DUAL_MARK)
RIEMANN = TensorKind("R", "R", "l", "ijk", Symmetry(1, 2, sign=-1))
RICCI = TensorKind("Ric", r"\mathrm{Ric}", "", "ij", Symmetry(0, 1, sign=1))
# Ric is symmetric only if the connection keeps a volume, which that of any divergence need not.
ASYMMETRIC_RICCI = replace(RICCI, symmetry=None)
