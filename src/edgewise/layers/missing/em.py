"""EM over the whole chain, for missing layers and missing cells alike.

It lowers −2 × the log-likelihood of what was measured, plus each layer's penalties times its
number of samples. A layer's M-step is its usual fit, on expected statistics.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from edgewise.arrays import Floats
from edgewise.layers.layer_data import fit_from_arrays, fit_to_arrays
from edgewise.layers.missing.expectation import Expected, expect
from edgewise.layers.missing.panel import Panel
from edgewise.layers.problem import Fit
from edgewise.runtime.executor import Arrays, Runtime

MOST_STEPS = 100
# Filled-in values have settled when a step moves them by less than this share of a standard
# error (1 / √n), as a root mean square over the samples.
SETTLED = 0.15
# In a layer of thousands, a few stragglers are not worth refitting all the rest.
_NEARLY_ALL = 0.997

# A layer's next fit, from the expected statistics, its name and its last fit.
Step = Callable[[Expected, str, Fit], Fit]


@dataclass(frozen=True)
class Estimate:
    """Each modelled layer's fit, and the E-step under them."""

    fits: dict[str, Fit]
    expected: Expected
    settled: bool = True


def begin(panel: Panel, fits: Mapping[str, Fit]) -> Estimate:
    """Start from fits to the complete samples."""
    return Estimate(dict(fits), expect(panel, fits, None))


def advance(estimate: Estimate, layers: Collection[str], step: Step, runtime: Runtime) -> Estimate:
    """One M-step for each of these layers, and the E-step that follows."""
    fits, expected = dict(estimate.fits), estimate.expected

    def fitted(name: str) -> Arrays:
        return fit_to_arrays(step(expected, name, fits[name]))

    for name in layers:
        fits[name] = fit_from_arrays(runtime.remember("M-step", partial(fitted, name)))
    return Estimate(fits, expect(expected.panel, fits, expected.values))


def settle(
    estimate: Estimate, layers: Collection[str], step: Step, runtime: Runtime, *, each: bool
) -> Estimate:
    """Fit these layers until their filled-in values settle: `each` variable's, or on average."""
    fitted_at: dict[str, Floats] = {}
    moving = list(layers)

    def moves(name: str) -> bool:
        part, now = estimate.expected.panel.parts[name], estimate.expected.values
        if now is fitted_at[name] or not len(part.members):
            return False
        cells = np.ix_(part.members, np.flatnonzero(part.active))
        squares = np.mean((now[cells] - fitted_at[name][cells]) ** 2, axis=1)
        moved = np.quantile(squares, _NEARLY_ALL, method="higher") if each else squares.mean()
        return bool(moved * part.active.sum() > SETTLED**2)

    for _ in range(MOST_STEPS):
        if not moving:
            break
        fitted_at |= dict.fromkeys(moving, estimate.expected.values)
        estimate = advance(estimate, moving, step, runtime)
        moving = list(filter(moves, layers))
    return Estimate(estimate.fits, estimate.expected, not moving)
