"""Tensors whose components are derived when they are first asked for."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import sympy as sp

from symgeo.errors import InputError, TooLongError
from symgeo.symbolic.algebra.rewriting import distribute, merge_powers
from symgeo.symbolic.algebra.vectors import LENGTH, Entry, Total, indexed, replace_entries
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.geometry.tensor_kinds import TensorKind
from symgeo.symbolic.printing.notation import Typeset, latex, text

Index = tuple[Any, ...]

INDICES = dict(zip("ijkl", sp.symbols("i j k l", integer=True)))
_LISTED = 60


def _forwarded(operation: Callable[[Any, Any], Any], swap: bool = False) -> Callable[..., Any]:
    def method(self: Tensor, other: Any) -> Any:
        return operation(other, self.explicit()) if swap else operation(self.explicit(), other)

    return method


class Tensor(Typeset):
    """Components by index, from 0. Any other use goes to the sympy matrix or array of them all.

    In a geometry of any dimension the indices may be symbols, and there is no array.

    Args:
        kind: Its symbol, its indices and its symmetry.
        dimension: None if it is not fixed.
        component: Derives one component.
    """

    def __init__(
        self, kind: TensorKind, dimension: int | None, component: Callable[[Index], sp.Expr]
    ) -> None:
        self._kind, self._component = kind, component
        self._known: dict[Index, sp.Expr] = {}
        self.dimension, self.order = dimension, kind.order

    @property
    def shape(self) -> tuple[Any, ...]:
        """The range of each index."""
        return (self.dimension or LENGTH,) * self.order

    def __getitem__(self, key: Any) -> Any:
        index = key if isinstance(key, tuple) else (key,)
        if len(index) != self.order or any(isinstance(place, slice) for place in index):
            return self.explicit()[key]
        if self.dimension is not None:
            index = tuple(range(self.dimension)[place] for place in index)
        elif not all(isinstance(place, int | sp.Expr) for place in index):
            raise InputError(f"an index is an integer or a sympy symbol, not {key!r}")
        if index not in self._known:
            self._known[index] = self._derive(index)
        return self._known[index]

    def explicit(self) -> Any:
        """All the components, as a sympy matrix or array."""
        if self.dimension is None:
            raise InputError("this tensor has any dimension; fix one with geometry.at(d)")
        values = [self[index] for index in self._indices()]
        if self.order == 2:
            return sp.ImmutableMatrix(*self.shape, values)
        return sp.ImmutableDenseNDimArray(values, self.shape)

    def components(self) -> Iterator[tuple[Index, sp.Expr]]:
        """Yield the components that are not zero, leaving out those that symmetry repeats."""
        for index in self._indices():
            if self._in_order(index) and self[index] != 0:
                yield index, self[index]

    def lines(self, typeset: bool = False) -> list[tuple[str, str]]:
        """The name and the value of each listed component, as text or as LaTeX."""
        listed = list(itertools.islice(self.components(), _LISTED + 1))
        show = latex if typeset else text
        lines = [(self._label(index, typeset), show(value)) for index, value in listed[:_LISTED]]
        if len(listed) > _LISTED:
            lines.append((r"\vdots" if typeset else "...", ""))
        return lines or [(self._kind.latex if typeset else self._kind.symbol, "0")]

    def _equations(self, typeset: bool) -> list[tuple[str, str]]:
        return self.lines(typeset)

    def _label(self, index: Index, typeset: bool) -> str:
        if not typeset:
            return f"{self._kind.symbol}[{', '.join(map(str, index))}]"
        shown = [str(place + 1 if isinstance(place, int) else place) for place in index]
        glue, upper = "," * (max(map(len, shown)) > 1), len(self._kind.upper)
        raised = f"^{{{glue.join(shown[:upper])}}}" if upper else ""
        return f"{{{self._kind.latex}}}{raised}_{{{glue.join(shown[upper:])}}}"

    def _indices(self) -> Iterator[Index]:
        if self.dimension is None:
            return iter([tuple(INDICES[letter] for letter in self._kind.letters)])
        return itertools.product(range(self.dimension), repeat=self.order)

    def _in_order(self, index: Index) -> bool:
        symmetry = self._kind.symmetry
        if symmetry is None or self.dimension is None:
            return True
        return index[symmetry.first] <= index[symmetry.second]

    def _derive(self, index: Index) -> sp.Expr:
        if self._kind.symmetry is None or self._in_order(index):
            return self._component(index)
        first, second, sign = self._kind.symmetry
        swapped = list(index)
        swapped[first], swapped[second] = index[second], index[first]
        return sign * self[tuple(swapped)]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or self.dimension is None:
            raise AttributeError(name)
        return getattr(self.explicit(), name)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.explicit())

    def __len__(self) -> int:
        return len(self.explicit())

    def __bool__(self) -> bool:
        return True

    def __array__(self, dtype: Any = object, copy: Any = None) -> Any:
        return self.explicit().__array__(dtype)

    def _sympy_(self) -> Any:
        return self.explicit()

    def __neg__(self) -> Any:
        return -self.explicit()

    __add__, __radd__ = _forwarded(operator.add), _forwarded(operator.add, swap=True)
    __sub__, __rsub__ = _forwarded(operator.sub), _forwarded(operator.sub, swap=True)
    __mul__, __rmul__ = _forwarded(operator.mul), _forwarded(operator.mul, swap=True)
    __matmul__, __rmatmul__ = _forwarded(operator.matmul), _forwarded(operator.matmul, swap=True)
    __truediv__, __pow__ = _forwarded(operator.truediv), _forwarded(operator.pow)

    def __eq__(self, other: object) -> bool:
        return self is other or (self.dimension is not None and self.explicit() == other)

    __hash__ = None  # type: ignore[assignment]


def on_unit_vectors(
    form: sp.Expr, slots: Sequence[tuple[Entry, sp.Symbol]], free: sp.Symbol, domain: Domain
) -> sp.Expr:
    """Write a multilinear form in vectors of any length with indices.

    Each slot's vector becomes the unit vector of its index. If the form is itself a vector,
    `free` is the index of its entry.
    """
    vectors = [vector for vector, _ in slots]

    def picked(node: Total) -> sp.Expr:
        # Side condition: the sum is a product with each of its vectors in it once, as a factor.
        factors = sp.Mul.make_args(node.args[0])
        if any(factor.has(*vectors) and factor not in vectors for factor in factors):
            raise TooLongError("this tensor is too long for any dimension; use geometry.at(d)")
        first, *others = (index for vector, index in slots if node.has(vector))
        entry = replace_entries(node.args[0], dict.fromkeys(vectors, sp.S.One))
        return indexed(entry, first) * sp.Mul(*(sp.KroneckerDelta(first, k) for k in others))

    terms = []
    deltas = {vector: sp.KroneckerDelta(free, index) for vector, index in slots}
    normal = domain.algebra.normal(form)
    for part, weight in distribute(normal, lambda expr: expr.has(*vectors)).items():
        picks = {node: picked(node) for node in part.atoms(Total) if node.has(*vectors)}
        entry = domain.algebra.factor(weight) * part.xreplace({**deltas, **picks})
        terms.append(merge_powers(indexed(entry, free)))
    return sp.Add(*terms)
