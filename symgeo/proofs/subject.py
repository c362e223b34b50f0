"""What `verify` is about."""

from __future__ import annotations

from typing import Any, NamedTuple

from symgeo.symbolic.geometry.manifold import Manifold


class Subject(NamedTuple):
    """A geometry, seen from both sides.

    Attributes:
        manifold: What the proofs work from.
        shown: The public object. Its attributes are read by name, as a user would read them, and
            only to be compared with their definitions.
    """

    manifold: Manifold
    shown: Any

    def at(self, d: int) -> Subject:
        """The same with `d` explicit coordinates."""
        return Subject(self.manifold.at(d), self.shown.at(d))
