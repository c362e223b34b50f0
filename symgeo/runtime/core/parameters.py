"""Symbolic parameters, which every public function takes as keyword arguments."""

from collections.abc import Callable
from typing import Any, NamedTuple

from symgeo.errors import DomainError, HypothesisError
from symgeo.runtime.core.arguments import real_array
from symgeo.runtime.core.arrays import Arrays
from symgeo.runtime.core.backend import Backend


class ParameterRules(NamedTuple):
    backend: Backend
    vectors: dict[str, bool]  # For each parameter, whether it has an entry for each coordinate.
    defaults: dict[str, Any]
    requirements: str
    test: Callable[..., Arrays]  # Gives α, and whether the requirements hold.
    refuted_from: tuple[int, str] | None  # The d from which a hypothesis fails, and its name.


def read_parameters(rules: ParameterRules, size: int, /, **given: Any) -> tuple[Any, Arrays]:
    """α, and the values of the parameters."""
    if unknown := sorted(set(given) - set(rules.vectors)):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    if rules.refuted_from is not None and size >= rules.refuted_from[0]:
        least, hypothesis = rules.refuted_from
        raise HypothesisError(
            f"{hypothesis} is refuted at d = {least}, so this module takes only shorter "
            f"points, not those of d = {size}"
        )
    given = rules.defaults | given
    values = tuple(_parameter(rules, name, given.get(name), size) for name in rules.vectors)
    alpha, admissible = rules.test(rules.backend.xp.ones((size, 1)), values)
    if not rules.backend.is_tracing(admissible) and not admissible.all():
        raise DomainError(
            f"the parameters must be finite and satisfy {rules.requirements}; here d = {size}"
            if rules.vectors
            else f"this geometry needs {rules.requirements}, but the points have d = {size}"
        )
    return alpha[0], values


def _parameter(rules: ParameterRules, name: str, given: Any, size: int) -> Any:
    if given is None:
        raise DomainError(f"the parameter {name} needs a value: pass {name}=...")
    value, is_vector = real_array(rules.backend, name, given), rules.vectors[name]
    if value.shape not in ((), (size,) if is_vector else ()):
        wanted = f"a number or {size} numbers" if is_vector else "a number"
        raise DomainError(f"the parameter {name} must be {wanted}, not of shape {value.shape}")
    return rules.backend.xp.broadcast_to(value, (size,))[:, None] if is_vector else value
