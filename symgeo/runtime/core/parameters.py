"""What a generated `settings` function calls, if there are parameters or conditions on d."""

from typing import Any

from symgeo.errors import DomainError, HypothesisError
from symgeo.runtime.core.arguments import real_array
from symgeo.runtime.core.arrays import Array, Arrays
from symgeo.runtime.core.backend import Backend


def take_parameter(backend: Backend, given: dict[str, Any], name: str, size: int | None) -> Array:
    """Remove a keyword argument. It is a number, or with a `size`, one for each coordinate."""
    if given.get(name) is None:
        raise DomainError(f"the parameter {name} needs a value: pass {name}=...")
    value = real_array(backend, name, given.pop(name))
    if value.shape not in ((), (size,)):
        wanted = f"a number or {size} numbers" if size else "a number"
        raise DomainError(f"the parameter {name} must be {wanted}, not of shape {value.shape}")
    return backend.xp.broadcast_to(value, (size,))[:, None] if size else value


def admitted(backend: Backend, test: Arrays, left_over: dict[str, Any], complaint: str) -> Array:
    """α, given it and whether the parameters are admissible."""
    alpha, admissible = test
    if left_over:
        raise TypeError(f"unexpected keyword argument {min(left_over)!r}")
    if not backend.is_tracing(admissible) and not admissible.all():
        raise DomainError(complaint)
    return backend.xp.asarray(alpha).ravel()[0]


def require_shorter(size: int, refuted_from: int, hypothesis: str) -> None:
    if size >= refuted_from:
        raise HypothesisError(
            f"{hypothesis} is refuted at d = {refuted_from}, so this module takes only shorter "
            f"points, not those of d = {size}"
        )
