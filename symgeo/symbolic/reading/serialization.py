"""A potential as plain data, and back. Formulas are stored as text, and parsed when read."""

from __future__ import annotations

from typing import Any

import sympy as sp

from symgeo.symbolic.algebra.stand_ins import stand_in
from symgeo.symbolic.algebra.vectors import LENGTH, Entry, Space
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.geometry.potential import Potential
from symgeo.symbolic.printing.notation import text
from symgeo.symbolic.reading.reader import read_text

_SIGNS = ("positive", "negative", "nonnegative", "nonpositive", "real")


def to_data(potential: Potential) -> dict[str, Any]:
    """Describe a potential with strings, lists and dicts. In formulas, symbol i is `s<i>`."""
    known = dict(potential.domain.constants)
    symbols = [*potential.domain.symbols, *known]
    aliases = {s: type(s)(f"s{i}", **s.assumptions0) for i, s in enumerate(symbols)}

    def written(expr: Any) -> Any:
        return list(map(written, expr)) if isinstance(expr, tuple) else text(expr.xreplace(aliases))

    return {
        "symbols": [
            {
                "name": symbol.name,
                "role": "coordinate" if symbol in potential.coords else "parameter",
                "vector": isinstance(symbol, Entry),
                "sign": next((sign for sign in _SIGNS if symbol.assumptions0.get(sign)), None),
                "value": written(known[symbol]) if symbol in known else None,
            }
            for symbol in symbols
        ],
        "phi": written(potential.phi),
        "alpha": written(potential.alpha),
        "positive": written(potential.domain.conditions),
    }


def from_data(data: dict[str, Any]) -> Potential:
    """Undo `to_data`."""
    table: dict[str, sp.Expr] = {"d": LENGTH}

    def read(formula: Any) -> Any:
        if isinstance(formula, list):
            return tuple(map(read, formula))
        return read_text(formula, table)

    coords, free, constants = [], [], []
    for i, entry in enumerate(data["symbols"]):
        assumptions = {sign: True for sign in _SIGNS if sign == entry["sign"]}
        symbol = (Entry if entry["vector"] else sp.Symbol)(entry["name"], **assumptions)
        if entry["value"] is not None:
            value = read(entry["value"])
            symbol = symbol if entry["vector"] else stand_in(value, entry["name"])
            constants.append((symbol, value))
        else:
            free.append(symbol)
        table[f"s{i}"] = symbol
        if entry["role"] == "coordinate":
            coords.append(symbol)
    phi, alpha = read(data["phi"]), read(data["alpha"])
    domain = Domain(tuple(free), read(data["positive"]), tuple(constants), (phi, alpha))
    return Potential(Space(tuple(coords)), phi, alpha, domain)
