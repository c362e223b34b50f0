"""A domain as it was stated, and whether a point is in it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from symgeo.audit.balls import BITS, NotReal, NoValue, Singular, rational, sign
from symgeo.audit.dual_numbers import scalar
from symgeo.audit.evaluation import LENGTH, TreeEvaluator, Value, entries
from symgeo.syntax import tree
from symgeo.syntax.tree import Inequality, Node, Number, Operation, names_of, sides_of, walk

Assignment = dict[str, Any]
"""The exact value of each variable, a list of them for a vector, and `LENGTH`."""


class Variable(NamedTuple):
    """A real symbol. `admits` tests what no inequality can, such as that it is odd."""

    name: str
    is_vector: bool = False
    is_integer: bool = False
    admits: Callable[[Fraction], bool] | None = None


@dataclass(frozen=True, eq=False)
class WrittenRegion:
    """The values that some variables may take.

    Attributes:
        variables: The parameters, then the coordinates.
        conditions: What must hold, for every entry of a vector.
        definitions: Names that stand for formulas.
        known_vectors: Vectors whose entries were given.
        formulas: What will be evaluated here. Its numbers suggest points to try.
        smooth: Whether the region is open, and ends where a formula stops being real and smooth.
        any_length: Whether there are vectors, or d.
        length: Their length, if it is fixed.
        starts: Points that are probably inside. None is believed until it has been tested.
    """

    variables: tuple[Variable, ...]
    conditions: tuple[Inequality, ...] = ()
    definitions: Mapping[str, Node] = field(default_factory=dict)
    known_vectors: Mapping[str, tuple[Fraction, ...]] = field(default_factory=dict)
    formulas: tuple[Node, ...] = ()
    smooth: bool = False
    any_length: bool = False
    length: int | None = None
    starts: tuple[Mapping[str, Any], ...] = ()

    @cached_property
    def nodes(self) -> list[Node]:
        """Every node of the formulas, the conditions and the definitions."""
        return list(walk([*self.formulas, *sides_of(self.conditions), *self.definitions.values()]))

    @cached_property
    def numbers(self) -> list[Fraction]:
        """The sizes of the numbers that are written, other than zero."""
        return list(dict.fromkeys(map(abs, filter(None, map(_as_number, self.nodes)))))

    @cached_property
    def bits(self) -> int:
        """A precision that can tell x from x plus the smallest number that is written."""
        heights = (max(number.numerator, number.denominator) for number in self.numbers)
        return BITS + max(heights, default=0).bit_length()

    def evaluator(self, values: Mapping[str, Value]) -> TreeEvaluator:
        """Evaluate at a point, or at one whose values are balls or dual numbers."""
        known = {name: list(map(rational, vector)) for name, vector in self.known_vectors.items()}
        return TreeEvaluator({**known, **values}, self.definitions, self._integers, self.smooth)

    def contains(self, point: Mapping[str, Value]) -> bool | None:
        """True if the point is certainly inside, False if certainly outside, and otherwise None."""
        for variable in self.variables:
            if variable.admits and not all(
                variable.admits(Fraction(str(x))) for x in entries(point[variable.name])
            ):
                return False
        evaluate, certain = self.evaluator(point), True
        for requirement in (*self.conditions, *(self.formulas if self.smooth else ())):
            met = self._meets(requirement, evaluate)
            if met is False:
                return False
            certain = certain and bool(met)
        return certain or None

    def allows_length(self, length: int) -> bool:
        """False if a condition that has no variable in it certainly fails at this length."""
        evaluate = self.evaluator({LENGTH: rational(length)})
        return all(self._meets(c, evaluate) is not False for c in self._without_variables)

    @cached_property
    def _integers(self) -> frozenset[str]:
        return frozenset(variable.name for variable in self.variables if variable.is_integer)

    @cached_property
    def _without_variables(self) -> list[Inequality]:
        free = {variable.name for variable in self.variables}
        free |= {name for name, node in self.definitions.items() if free & set(names_of([node]))}
        return [c for c in self.conditions if not free & set(names_of(sides_of([c])))]

    def _meets(self, requirement: Inequality | Node, evaluate: TreeEvaluator) -> bool | None:
        """Whether an inequality holds, or a formula has a value."""
        try:
            if not isinstance(requirement, Inequality):
                evaluate(requirement)
                return True
            left, right = entries(evaluate(requirement.left)), entries(evaluate(requirement.right))
        except (NotReal, Singular):
            return False
        except NoValue:
            return None
        count = max(len(left), len(right))
        signs = {sign(scalar(a - b)) for a, b in zip((left * count)[:count], right * count)}
        allowed = {">": {1}, ">=": {0, 1}, "!=": {-1, 1}}[requirement.relation]
        if signs - allowed - {None}:
            return False
        return None if None in signs else True


def _as_number(node: Node) -> Fraction | None:
    """The value of a number, or of a fraction such as 1/3."""
    match node:
        case Number(value):
            return value
        case Operation(tree.MULTIPLY, (Number(top), Operation(tree.RECIPROCAL, (Number(bottom),)))):
            return top / bottom if bottom else None
    return None
