"""What is handed to symgeo, and the same as a line of Python."""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

SYMBOLIC_ALPHA = "alpha"


class Declared(NamedTuple):
    """The argument `parameters`, sorted by kind."""

    scalars: list[str]
    vectors: list[str]
    values: dict


def declared(parameters):
    if isinstance(parameters, dict):
        return Declared([], [], {name: _exact(value) for name, value in parameters.items()})
    names = (parameters or "").split()
    vectors = [name.removesuffix("[]") for name in names if name.endswith("[]")]
    return Declared([name for name in names if not name.endswith("[]")], vectors, {})


@dataclass(frozen=True)
class Claim:
    lhs: str
    rhs: str
    domain: str = ""
    parameters: str | dict | None = None

    @property
    def options(self):
        return _given(domain=self.domain, parameters=self.parameters)

    @property
    def arguments(self):
        return [self.lhs, self.rhs]

    def __str__(self):
        return _call("sg.prove", self.arguments, self.options)


@dataclass(frozen=True)
class Inequality(Claim):
    relation: str = "<="  # or "<"

    @property
    def arguments(self):
        return [f"{self.lhs} {self.relation} {self.rhs}"]


@dataclass(frozen=True)
class Potential:
    formula: str
    coords: str | None = None
    alpha: str = "0"
    domain: str = ""
    parameters: str | dict | None = None

    @property
    def options(self):
        return _given(
            coords=self.coords, alpha=self.alpha, domain=self.domain, parameters=self.parameters
        )

    def __str__(self):
        return _call("sg.Geometry", [self.formula], self.options)


def _exact(value):
    return tuple(map(_exact, value)) if isinstance(value, list) else Fraction(str(value))


def _given(**options):
    return {name: value for name, value in options.items() if value}


def _call(function, arguments, options):
    written = [*map(repr, arguments), *(f"{name}={value!r}" for name, value in options.items())]
    return f"{function}({', '.join(written)})"
