"""Formulas and domains from text, with none of the checks of a definition."""

import sympy as sp

from symgeo.symbolic.algebra.vectors import LENGTH, Entry
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.reading.reader import read_text

SYMBOLS = {name: sp.Symbol(name, real=True) for name in "xyar"}

SYMBOLS |= {"theta": Entry("theta", real=True), "d": LENGTH}


def read(formula):
    return read_text(formula, SYMBOLS)


def domain(positive="", nonnegative=""):
    strict, weak = (tuple(map(read, filter(None, x.split(",")))) for x in (positive, nonnegative))
    symbols = tuple(s for s in SYMBOLS.values() if s != LENGTH)
    return Domain(symbols, strict, nonnegative=weak, smooth=not weak)
