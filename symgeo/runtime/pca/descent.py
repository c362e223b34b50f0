"""Preconditioned L-BFGS with a backtracking line search, for an objective f that is not negative.

The direction is p = −H∇f, where H is the objective's own preconditioner, corrected by the last few
steps s and changes y of the gradient. The quadratic model predicts the gain −∇f·p/2, on which every
test is based. The value never rises by more than its rounding error, which is called its noise.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from symgeo.runtime.core.arrays import INF, Array
from symgeo.runtime.solvers.newton import SUFFICIENT_DECREASE

_MEMORY = 12  # The pairs (s, y) that are kept. Each is twice the size of the point.
_FAR_GAIN = 3e-3  # Above this share of f, the curvature changes quickly and old pairs mislead.
_LEAST_CURVATURE = 1e-6  # A pair whose s·y is below this share of the gain would blow H up.
# Gains below the noise are pursued until more steps than this fail to shrink them by this ratio.
_MOST_STALLS, _LEAST_SHRINKING = 5, 0.7
_NOISE_FLOOR = 1e3  # A search that cannot go on has converged if it expects this many noises.
_LEAST_CLIPPED_GAIN = 0.5  # A clipped direction must keep this share of the gain, to descend well.
_TRUST_GROWTH, _TRUST_AFTER_CUT = 1.5, 0.7  # The trust radius grows while full steps are accepted.
_LEAST_CUT, _MOST_CUT = 0.5, 0.1  # The usual safeguards on interpolation in backtracking.
_BLIND_CUT = 0.3  # Outside the domain there is no value to interpolate.
# A curvature that has all but underflowed asks for an enormous step, so tiny lengths shrink faster.
_TINY_LENGTH, _TINY_CUT = 1e-4, 0.03
# Backtracking gives up below this length, once the gain is also below this share of the noise.
_LAST_LENGTH, _LAST_GAIN = 1e-3, 0.01

StepListener = Callable[[int, float], None]


class Evaluation(NamedTuple):
    """An objective at one point."""

    point: Array
    value: float
    noise: float
    gradient: Array
    precondition: Callable[[Array], Array]  # Multiplies by an estimate of the inverse Hessian.
    # Shortens the parts of a step that go past a given multiple of their trust radii.
    clip: Callable[[Array, float], Array] = lambda step, trust: step


class _SecantPair(NamedTuple):
    step: Array  # s
    change: Array  # y
    curvature: float  # s·y


def _meets_armijo(here: Evaluation, trial: Evaluation, gain: float) -> bool:
    """Sufficient decrease, up to noise. The slope along the step is −2·gain."""
    return trial.value <= here.value - 2.0 * SUFFICIENT_DECREASE * gain + here.noise


def _meets_curvature_condition(pair: _SecantPair, gain: float) -> bool:
    """s·y > 0 keeps H positive definite. Backtracking does not ensure it, so a pair may fail."""
    return pair.curvature > _LEAST_CURVATURE * gain


def _meets_tolerance(here: Evaluation, gain: float, tol: float) -> bool:
    return gain <= tol * max(here.value, here.noise)


def _is_at_noise_floor(here: Evaluation, gain: float) -> bool:
    return gain <= _NOISE_FLOOR * here.noise


class Descent:
    """A search that can be paused.

    `evaluate(point, gain)` is None where there is no value. It is told the gain that is expected
    there, and need not be much more accurate than that.
    """

    def __init__(self, evaluate: Callable[[Array, float], Evaluation | None], start: Array) -> None:
        self._evaluate = evaluate
        self._memory: deque[_SecantPair] = deque(maxlen=_MEMORY)
        self.current = evaluate(start, INF)
        self.history = [self.current.value if self.current else INF]
        self.converged = self.paused = False
        self._trust, self._trials = 1.0, 0

    def run(
        self,
        tol: float,
        max_iter: int,
        callback: StepListener | None = None,
        max_trials: float = INF,
    ) -> None:
        """Go on until the predicted gain is below `tol` times the value.

        After `max_trials` more evaluations, the search ends its step and is `paused`.
        """
        stalls, least_gain, self._trials, self.paused = 0, INF, 0, False
        while (here := self.current) is not None:
            direction = self._direction(here)
            gain = -0.5 * float(np.vdot(here.gradient, direction))
            stalls = stalls + 1 if self._is_stalled(here, gain, least_gain) else 0
            least_gain = min(least_gain, gain)
            self.converged = _meets_tolerance(here, gain, tol)
            if self.converged or len(self.history) > max_iter:
                return
            if stalls > _MOST_STALLS:
                self.converged = _is_at_noise_floor(here, gain)
                return
            if self._trials >= max_trials:
                self.paused = True
                return
            if (following := self._line_search(here, direction, gain)) is not None:
                self._accept(here, following, gain)
                if callback:
                    callback(len(self.history) - 1, following.value)
            elif self._memory:
                self._memory.clear()  # Restart from the preconditioner alone.
            else:
                self.converged = _is_at_noise_floor(here, gain)
                return

    def _is_stalled(self, here: Evaluation, gain: float, least_gain: float) -> bool:
        """Whether progress is too small to see in the value, and the gain has ceased to shrink."""
        fall = self.history[-2] - here.value if len(self.history) > 1 else INF
        return min(gain, fall) <= here.noise and gain >= _LEAST_SHRINKING * least_gain

    def _direction(self, here: Evaluation) -> Array:
        """The two-loop recursion. The preconditioner is scaled to agree with the latest pair."""
        direction, amounts = -here.gradient, []
        for step, change, curvature in reversed(self._memory):
            amounts.append(np.vdot(step, direction) / curvature)
            direction = direction - amounts[-1] * change
        direction = here.precondition(direction)
        if self._memory:
            _, change, curvature = self._memory[-1]
            direction = direction * (curvature / np.vdot(change, here.precondition(change)))
        for (step, change, curvature), amount in zip(self._memory, reversed(amounts)):
            direction = direction + (amount - np.vdot(change, direction) / curvature) * step
        return direction

    def _line_search(self, here: Evaluation, direction: Array, gain: float) -> Evaluation | None:
        clipped = here.clip(direction, self._trust)
        if (kept := -0.5 * float(np.vdot(here.gradient, clipped))) > _LEAST_CLIPPED_GAIN * gain:
            direction, gain = clipped, kept
        length = 1.0
        while length * gain > _LAST_GAIN * here.noise or length > _LAST_LENGTH:
            length *= _TINY_CUT if length < _TINY_LENGTH else 1.0
            trial = self._evaluate(here.point + length * direction, length * gain)
            self._trials += 1
            if trial is None:
                length *= _BLIND_CUT
            elif _meets_armijo(here, trial, length * gain):
                self._trust = _TRUST_GROWTH * self._trust if length == 1.0 else _TRUST_AFTER_CUT
                return trial
            else:  # Go to the minimum of the parabola with both values and the first slope.
                above_tangent = trial.value - here.value + 2.0 * length * gain
                length *= min(max(length * gain / above_tangent, _MOST_CUT), _LEAST_CUT)
        return None

    def _accept(self, here: Evaluation, following: Evaluation, gain: float) -> None:
        while len(self._memory) > 1 and gain > _FAR_GAIN * here.value:
            self._memory.popleft()
        step, change = following.point - here.point, following.gradient - here.gradient
        pair = _SecantPair(step, change, float(np.vdot(step, change)))
        if _meets_curvature_condition(pair, gain):
            self._memory.append(pair)
        self.current = following
        self.history.append(following.value)
