"""All that sympy derives from a potential, each part on first use."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, Self

import sympy as sp
from sympy.core.function import AppliedUndef

from symgeo.audit.balls import precision
from symgeo.errors import InputError
from symgeo.symbolic.algebra.stand_ins import reveal
from symgeo.symbolic.algebra.vectors import LENGTH, Entry, Space, Vector
from symgeo.symbolic.geometry.conjugate import (
    conjugate_by_search,
    conjugate_by_structure,
    conjugate_value,
    dual_space,
    implicit_inverse,
)
from symgeo.symbolic.geometry.jets import ALPHA
from symgeo.symbolic.geometry.potential import Potential, components, log_pairing, primed_symbols
from symgeo.symbolic.geometry.potential_jets import Chart, ImplicitDualChart
from symgeo.symbolic.geometry.tensors import INDICES, Index, Tensor, on_unit_vectors
from symgeo.symbolic.printing.notation import Typeset, inequality, latex, text
from symgeo.symbolic.time_limits import sharing

Form = Callable[[Chart, Sequence[Vector]], Any]
"""A scalar or a vector that is linear in each of some directions."""


class Manifold(Typeset):
    """A geometry, as the potential that was given and the way in which it is seen.

    Attributes:
        source: The potential that was written down.
        length: The number of coordinates, if a potential of a vector is seen with explicit ones.
        swapped: Whether the potential that was written down plays the part of ψ.
    """

    source: Potential
    length: int | None = None
    swapped: bool = False

    def _view(self, length: int | None, swapped: bool) -> Self:
        view = object.__new__(type(self))
        view.__setstate__({**self.__getstate__(), "length": length, "swapped": swapped})
        return view

    def __getstate__(self) -> dict[str, Any]:
        kept = ("source", "length", "swapped")
        return {name: value for name, value in vars(self).items() if name in kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Manifold) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def _key(self) -> tuple[Any, ...]:
        return self.source, self.length, self.swapped

    def at(self, d: int) -> Self:
        """The geometry with `d` explicit coordinates."""
        if isinstance(d, bool) or not hasattr(d, "__index__") or d < 1:
            raise InputError(f"the dimension must be a positive integer, not {d!r}")
        if self.dimension not in (None, d):
            raise InputError(f"this geometry has dimension {self.dimension}, not {d}")
        if not self.source.space.any_length:
            return self
        if not self.allows(int(d)):
            source, known = self.source, dict(self.source.domain.constants)
            fixed = (c for c in source.domain.conditions if not c.has(*source.domain.symbols))
            listed = ", ".join(text(inequality(reveal(c, known))) for c in fixed)
            raise InputError(f"this geometry needs {listed}, so d cannot be {d}")
        view = self._view(int(d), self.swapped)
        names = Counter(symbol.name for symbol in view._spelled(self.source.domain.symbols))
        for name in (name for name, count in names.items() if count > 1):
            raise InputError(
                f"the parameter {name} has the name of an entry of a vector; rename it"
            )
        return view

    def allows(self, d: int) -> bool:
        """Whether the geometry exists with `d` coordinates, by the conditions on d alone."""
        with precision():
            return self.dimension in (None, d) and self.source.written.region.allows_length(d)

    @cached_property
    def dual(self) -> Self:
        """The geometry with θ and η, and φ and ψ, swapped."""
        dual = self._view(self.length, not self.swapped)
        vars(dual)["dual"] = self
        return dual

    @property
    def dimension(self) -> int | None:
        """The number of coordinates, or None if it may be any."""
        if self.source.space.any_length:
            return self.length or self.source.domain.length
        return len(self.source.coords)

    @property
    def alpha(self) -> sp.Expr:
        """The constant α."""
        return self.show(self.source.alpha)

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The symbols that were left without a value."""
        return self._spelled(self.source.parameters)

    @property
    def coords(self) -> tuple[sp.Symbol, ...]:
        """The symbols of θ. For any dimension this is one symbol, the generic entry."""
        return self._spelled(self.space.coords)

    @property
    def dual_coords(self) -> tuple[sp.Symbol, ...]:
        """The symbols of η."""
        return self.dual.coords

    @cached_property
    def primed_coords(self) -> tuple[sp.Symbol, ...]:
        """The symbols of θ′, the second point of `divergence`."""
        return self._spelled(self._primed)

    @property
    def has_closed_form(self) -> bool:
        """Whether formulas for T⁻¹ and the conjugate were found."""
        return self.conjugate is not None

    @property
    def phi(self) -> sp.Expr:
        """The potential φ(θ)."""
        return self.show(self._potential_and_map[0])

    @property
    def eta(self) -> Any:
        """T(θ): a column, or for any dimension its generic entry."""
        entries = self._spelled(self._potential_and_map[1]())
        return entries[0] if isinstance(self.coords[0], Entry) else sp.ImmutableMatrix(entries)

    @property
    def psi(self) -> sp.Expr:
        """The conjugate ψ(η), in terms of unevaluated functions θ(η) if it has no closed form."""
        return self.dual.phi

    @property
    def theta(self) -> Any:
        """T⁻¹(η), as unevaluated functions if it has no closed form."""
        return self.dual.eta

    @property
    def domain(self) -> tuple[sp.Basic, ...] | None:
        """The inequalities that define Θ, or None if it is known only as the image of a map."""
        if self.potential is None:
            return None
        conditions = self._spelled(self.potential.domain.conditions)
        return tuple(inequality(c) for c in conditions if not c.is_number)

    @property
    def dual_domain(self) -> tuple[sp.Basic, ...] | None:
        """The inequalities that define Ω = T(Θ), or None if there is no closed form."""
        return self.dual.domain

    @cached_property
    def divergence(self) -> sp.Expr:
        """L_φ[θ : θ′], in `coords` and `primed_coords`."""
        if self.potential is not None:
            return self.show(self.potential.divergence(self.space.coords, self._primed))
        phi, mapped = self._potential_and_map[0], self._potential_and_map[1]()
        there = list(map(self.space.moved_to(self._primed), mapped))
        pairing = log_pairing(self.source.alpha, self.space.dot(self.space.coords, there))
        return self.show(pairing - phi - self.source.space.at(self.source.phi, there))

    @cached_property
    def metric(self) -> Tensor:
        """g[i, j]."""
        return self._tensor(
            ("g", "g"), ("", "ij"), lambda c, v: c.scalar(c.jets.metric(0, 1), v), (0, 1, 1)
        )

    @cached_property
    def christoffel(self) -> Tensor:
        """Γ^k_ij of the primal connection, as [k, i, j]."""
        return self._tensor(
            ("Gamma", r"\Gamma"),
            ("k", "ij"),
            lambda c, v: c.vector(c.jets.connection(0, 1), v),
            (1, 2, 1),
        )

    @cached_property
    def dual_christoffel(self) -> Tensor:
        """Γ*^k_ij of the dual connection in the coordinates θ, as [k, i, j]."""
        return self._tensor(
            ("Gamma*", r"\Gamma^*"), ("k", "ij"), lambda c, v: c.dual_connection(*v), (1, 2, 1)
        )

    @cached_property
    def riemann(self) -> Tensor:
        """R^l_ijk of the primal connection, as [l, i, j, k]."""
        return self._tensor(
            ("R", "R"), ("l", "ijk"), lambda c, v: c.vector(c.jets.riemann(0, 1, 2), v), (1, 2, -1)
        )

    @cached_property
    def ricci(self) -> Tensor:
        """R^l_lij, summed over l."""
        return self._tensor(
            ("Ric", r"\mathrm{Ric}"),
            ("", "ij"),
            lambda c, v: c.scalar(self._in_dimension(c.jets.ricci()), v),
            (0, 1, 1),
        )

    @cached_property
    def scalar_curvature(self) -> sp.Expr:
        """The trace of the Ricci tensor by the metric."""
        return self._constant(self.chart.jets.scalar_curvature())

    @cached_property
    def sectional_curvature(self) -> sp.Expr | None:
        """The curvature that every 2-plane has, or None at d = 1, where there is no plane."""
        return (
            None if self.dimension == 1 else self._constant(self.chart.jets.sectional_curvature())
        )

    @property
    def conjugate(self) -> Potential | None:
        """The conjugate of the source. A search that failed is repeated if given more time."""
        with sharing(1):
            return conjugate_by_structure(self.source) or conjugate_by_search(self.source)

    @property
    def potential(self) -> Potential | None:
        """The potential that plays the part of φ, if it has a formula."""
        return self.conjugate if self.swapped else self.source

    @property
    def space(self) -> Space:
        """The coordinates θ, before they are spelled out."""
        return dual_space(self.source) if self.swapped else self.source.space

    @cached_property
    def chart(self) -> Chart:
        """The calculus in the coordinates θ."""
        if self.potential is None:
            return ImplicitDualChart(self.source)
        return Chart(self.potential)

    def show(self, expr: sp.Expr) -> sp.Expr:
        """A scalar as the user sees it: with its known numbers, and its explicit coordinates."""
        return self._spelled([expr])[0]

    def _spelled(self, exprs: Sequence[sp.Expr]) -> Vector:
        if self.length is not None:
            spelled = (x for expr in exprs for x in self.source.explicit(expr, self.length))
            exprs = [_with_all_arguments(expr, self.length) for expr in spelled]
        return tuple(reveal(expr, dict(self.source.domain.constants)) for expr in exprs)

    @cached_property
    def _primed(self) -> Vector:
        return primed_symbols(self.space.coords, self.source.names)

    @property
    def _potential_and_map(self) -> tuple[sp.Expr, Callable[[], Vector]]:
        if (potential := self.potential) is not None:
            return potential.phi, lambda: potential.eta
        inverse = implicit_inverse(self.source)
        return conjugate_value(self.source, self.space.coords, inverse), lambda: inverse

    def _in_dimension(self, expr: sp.Expr) -> sp.Expr:
        return expr.xreplace({LENGTH: self.dimension or LENGTH})

    def _constant(self, in_jets: sp.Expr) -> sp.Expr:
        return self.show(self._in_dimension(in_jets).xreplace({ALPHA: self.source.alpha}))

    def _from_chart(self, expr: sp.Expr) -> sp.Expr:
        """An implicit chart writes in the coordinates of the source, which depend on ours."""
        if not isinstance(self.chart, ImplicitDualChart):
            return self.show(expr)
        functions = (sp.Function(x.name, real=True)(*self.coords) for x in self.dual_coords)
        return self.show(expr).xreplace(dict(zip(self.dual_coords, functions)))

    def _tensor(
        self,
        name: tuple[str, str],
        letters: tuple[str, str],
        form: Form,
        pair: tuple[int, int, int],
    ) -> Tensor:
        upper, lower = letters

        @cache
        def generic() -> sp.Expr:
            vectors = [self.chart.space.vector(f"<{letter}>") for letter in lower]
            value = form(self.chart, vectors)
            slots = [(vector, INDICES[letter]) for (vector,), letter in zip(vectors, lower)]
            domain = self.chart.potential.domain
            return on_unit_vectors(
                value[0] if upper else value, slots, INDICES[upper or "k"], domain
            )

        @cache
        def on_axes(axes: Index) -> Any:
            count = len(self.source.coords)
            return form(self.chart, [tuple(sp.Integer(i == a) for i in range(count)) for a in axes])

        def component(index: Index) -> sp.Expr:
            if self.source.space.any_length:
                places = dict(zip((INDICES[letter] for letter in upper + lower), map(sp.S, index)))
                return self._from_chart(self._named_entries(generic().xreplace(places)))
            value = on_axes(index[1:])[index[0]] if upper else on_axes(index)
            return self._from_chart(self.chart.potential.domain.simplify(value))

        return Tensor(name, letters, self.length or self._explicit_count, component, pair)

    @property
    def _explicit_count(self) -> int | None:
        return None if self.source.space.any_length else len(self.source.coords)

    def _named_entries(self, expr: sp.Expr) -> sp.Expr:
        """With explicit coordinates, theta[0] is the symbol theta_1."""
        if self.length is None:
            return expr
        domain = self.chart.potential.domain
        vectors = {s.name: s for s in (*domain.symbols, *dict(domain.constants))}
        known = dict(domain.constants)
        entries = {}
        for entry in expr.atoms(sp.Indexed):
            vector = vectors[entry.base.name]
            entries[entry] = (known.get(vector) or components(vector, self.length))[
                entry.indices[0]
            ]
        return expr.xreplace(entries)

    def _equations(self, typeset: bool) -> list[tuple[str, str]]:
        show = latex if typeset else text
        names = (r"\varphi", r"\alpha") if typeset else ("phi", "alpha")
        lines = list(zip(names, (show(self.phi), show(self.alpha))))
        if self.domain:
            lines.append(((r",\ " if typeset else ", ").join(map(show, self.domain)), ""))
        return lines


def _with_all_arguments(expr: sp.Expr, length: int) -> sp.Expr:
    """Spelling out gives the entry theta(eta_2) of an implicit map. It is theta_2(eta_1, …)."""
    entries = {}
    for function in expr.atoms(AppliedUndef):
        stem, _, index = function.args[0].name.rpartition("_")
        vector = Entry(stem, **function.args[0].assumptions0)
        entry = sp.Function(f"{function.func.__name__}_{index}", real=True)
        entries[function] = entry(*components(vector, length))
    return expr.xreplace(entries)
