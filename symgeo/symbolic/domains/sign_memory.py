"""The memory of the sign search, whose questions can lead back to themselves."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import sympy as sp

from symgeo.symbolic.algebra.sign_sets import UNKNOWN, Sign

Method = Callable[[sp.Expr], Iterator[Sign]]
"""Yields true answers to one question, the cheapest first."""


class Answers:
    """A question that is still open is answered with what is known so far, which is also true.

    Whatever used such a partial answer may be weaker than it need be. So it is kept only until
    the outermost question is settled, and is worked out again when it is next asked for.
    """

    def __init__(self) -> None:
        self._final: dict[tuple[str, sp.Expr], Sign] = {}
        self._partial: dict[tuple[str, sp.Expr], Sign] = {}
        self._partial_answers_given = 0

    def get(self, method: Method, expr: sp.Expr) -> Sign:
        """The signs that all of a method's answers allow. It is asked no further than needed."""
        key = method.__name__, expr
        if key in self._final:
            return self._final[key]
        if (so_far := self._partial.get(key)) is not None:
            self._partial_answers_given += 1
            return so_far
        is_outermost, given_before = not self._partial, self._partial_answers_given
        try:
            sign = self._partial[key] = UNKNOWN
            for answer in method(expr):
                sign = self._partial[key] = sign & answer
                if len(sign) <= 1:
                    break
            if is_outermost or len(sign) <= 1 or self._partial_answers_given == given_before:
                self._final[key] = sign
            return sign
        finally:
            if is_outermost:
                self._partial.clear()
