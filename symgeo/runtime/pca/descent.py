"""Preconditioned L-BFGS. The value never rises by more than its own rounding error."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from symgeo.runtime.core.arrays import INF, Array

_MEMORY = 12
# No value is negative, so a step that promises to gain many times the value is far too long.
_MOST_PROMISED = 30.0


class Level(NamedTuple):
    """An objective at one point."""

    point: Array
    value: float
    noise: float
    gradient: Array
    precondition: Callable[[Array], Array]
    # Shortens the parts of a step that go past a multiple of how far the curvature can be trusted.
    restrain: Callable[[Array, float], Array] = lambda step, trust: step


class Descent:
    """A search that can be paused. `evaluate(point, gain)` is None where there is no value."""

    def __init__(self, evaluate: Callable[[Array, float], Level | None], start: Array) -> None:
        self._evaluate = evaluate
        self._memory: deque[tuple[Array, Array, float]] = deque(maxlen=_MEMORY)
        self.level = evaluate(start, INF)
        self.history = [self.level.value if self.level else INF]
        self.converged = self.paused = False
        self.gain, self._trust, self._trials = INF, 1.0, 0

    def run(
        self,
        tol: float,
        max_iter: int,
        callback: Callable[[int, float], None] | None = None,
        max_trials: float = INF,
    ) -> None:
        """Go on until the predicted gain is below `tol` times the value.

        After `max_trials` more evaluations, the search ends its step and is `paused`.
        """
        unseen, least, self._trials, self.paused = 0, INF, 0, False
        while (level := self.level) is not None:
            direction = self._direction(level)
            self.gain = -0.5 * float(np.vdot(level.gradient, direction))
            # Gains too small to see in the value are pursued only while they keep shrinking.
            fall = self.history[-2] - level.value if len(self.history) > 1 else INF
            is_unseen = min(self.gain, fall) <= level.noise
            unseen = unseen + 1 if is_unseen and self.gain >= 0.7 * least else 0
            least = min(least, self.gain)
            self.converged = self.gain <= tol * max(level.value, level.noise)
            if self.converged or len(self.history) > max_iter:
                return
            if unseen > 5:
                self.converged = self.gain <= 1e3 * level.noise
                return
            if self._trials >= max_trials:
                self.paused = True
                return
            if (following := self._line_search(level, direction)) is not None:
                # Far from the minimum the curvature changes quickly, and old steps mislead.
                while len(self._memory) > 1 and self.gain > 3e-3 * level.value:
                    self._memory.popleft()
                step, change = following.point - level.point, following.gradient - level.gradient
                if (curvature := float(np.vdot(step, change))) > 1e-6 * self.gain:
                    self._memory.append((step, change, curvature))
                self.level = following
                self.history.append(following.value)
                if callback:
                    callback(len(self.history) - 1, following.value)
            elif self._memory:
                self._memory.clear()
            else:
                self.converged = self.gain <= 1e3 * level.noise
                return

    def _direction(self, level: Level) -> Array:
        direction, amounts = -level.gradient, []
        for step, change, curvature in reversed(self._memory):
            amounts.append(np.vdot(step, direction) / curvature)
            direction = direction - amounts[-1] * change
        direction = level.precondition(direction)
        if self._memory:
            _, change, curvature = self._memory[-1]
            direction = direction * (curvature / np.vdot(change, level.precondition(change)))
        for (step, change, curvature), amount in zip(self._memory, reversed(amounts)):
            direction = direction + (amount - np.vdot(change, direction) / curvature) * step
        return direction

    def _line_search(self, level: Level, direction: Array) -> Level | None:
        gain = self.gain
        restrained = level.restrain(direction, self._trust)
        if (kept := -0.5 * float(np.vdot(level.gradient, restrained))) > 0.5 * gain:
            direction, gain = restrained, kept
        length = min(1.0, _MOST_PROMISED * max(level.value, level.noise) / gain)
        # A column whose curvature has all but underflowed can ask for an enormous step.
        while length * gain > 0.01 * level.noise or length > 1e-3:
            length *= 0.03 if length < 1e-4 else 1.0
            trial = self._evaluate(level.point + length * direction, length * gain)
            self._trials += 1
            if trial is None:
                length *= 0.3
                continue
            excess = trial.value - level.value + 2.0 * length * gain
            if trial.value <= level.value - 2e-4 * length * gain + level.noise:
                self._trust = 1.5 * self._trust if length == 1.0 else 0.7
                return trial
            length *= min(max(length * gain / excess, 0.1), 0.5)
        return None
