"""The functions of `core` and `solvers` whose text is compiled for lanes as it stands."""

from typing import Any

from symgeo.runtime.backends.on_numba import transcendental  # noqa: F401 - defines `log` and `power`
from symgeo.runtime.backends.on_numba.machine_code import inlined
from symgeo.runtime.core.linear import positive_pivot
from symgeo.runtime.core.special import (
    either_remainder,
    exp_remainder,
    if_certain,
    if_resolved,
    log_or_zero,
    log_pairing,
    log_remainder,
    loggamma,
    polygamma,
    remainder_size,
    self_dual_form,
    snap,
    steadier,
)
from symgeo.runtime.solvers.accuracy import accuracy_of_entry, checked_status
from symgeo.runtime.solvers.inversion import halley_step
from symgeo.runtime.solvers.newton import (
    begin_search,
    geodesic_fraction,
    is_at_rounding_floor,
    is_blocked,
    is_last_step,
    judge,
    satisfies_armijo,
    screen_warm_start,
    shorter_length,
    step_size,
)

inlined(if_resolved)
inlined(if_certain)
inlined(log_pairing)
inlined(snap)
inlined(log_or_zero)
inlined(steadier)
inlined(log_remainder)
inlined(exp_remainder)
inlined(either_remainder)
inlined(remainder_size)
inlined(loggamma)
inlined(polygamma)
inlined(positive_pivot)
inlined(begin_search)
inlined(geodesic_fraction)
inlined(step_size)
inlined(screen_warm_start)
inlined(satisfies_armijo)
inlined(is_last_step)
inlined(is_at_rounding_floor)
inlined(is_blocked)
inlined(shorter_length)
inlined(judge)
inlined(accuracy_of_entry)
inlined(checked_status)
inlined(halley_step)
inlined(self_dual_form)


@inlined
def pairing_on_lanes(alpha: float, product: Any) -> Any:
    """As `Side.pairing`."""
    return product if alpha == 0.0 else log_pairing(alpha, product)
