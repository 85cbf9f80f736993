"""One output's lasso: minimise ½ zᵀGz − rᵀz + Σ penalty × |z|, given G and the slopes r − Gz."""

from typing import NamedTuple

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.layers.scans.products import aligned
from edgewise.runtime.jit import kernel
from edgewise.runtime.vectors import WIDTH, across, put, whole_vectors

# Coordinate descent is quickest unless G is ill conditioned, which this many passes reveal.
# A large lasso waits longer, since a Newton step then costs more passes.
_PASSES_PER_NEWTON_STEP = 8
_MOST_PASSES = 200
# A lasso ends with a pass that moves this share of the first. Σ is in double precision where it is
# nearly singular or the sweeps have stalled, and loose lassos would then keep them from settling.
_REDUCTIONS = {"float32": 0.2, "float64": 0.03}


class Lasso(NamedTuple):
    """With room to spare. `slopes` is a matrix of one row, and `inverses` are of G's diagonal."""

    gram: Floats
    inverses: Floats
    slopes: Floats
    z: Floats
    penalties: Floats
    # Scratch space for a support, its Cholesky factor and a step.
    support: Ints
    factor: Floats
    step: Floats
    reduction: float


def new_lasso(most: int, precision: str) -> Lasso:
    size = whole_vectors(most)
    gram, slopes = (aligned((height, size + 8), np.float64) for height in (size, 1))
    gram[:] = slopes[:] = 0
    inverses, z, penalties, step = np.zeros((4, size))
    support, factor = np.zeros(size, np.int64), np.empty((size, size))
    return Lasso(
        gram, inverses, slopes, z, penalties, support, factor, step, _REDUCTIONS[precision]
    )


@kernel(helper=True, fastmath=True, allocates=False)
def descend(lasso: Lasso, size: int, noise: float) -> None:
    """Solve over the first `size` entries, until a pass moves far less than the first one did."""
    gram, z, penalties, goal = lasso.gram, lasso.z, lasso.penalties, 0.0
    for done in range(1, _MOST_PASSES):
        moved = 0.0
        for s in range(size):
            pull = z[s] * gram[s, s] + lasso.slopes[0, s]
            excess = abs(pull) - penalties[s]
            # A duplicate of a member sits at its penalty, and rounding must not let it in.
            enters = excess > (0 if z[s] != 0 else noise * penalties[s])
            new = np.copysign(excess, pull) * lasso.inverses[s] if enters else 0.0
            step = new - z[s]
            if step != 0:
                z[s] = new
                moved += step * step * gram[s, s]
                _follow(lasso, size, s, step)
        if done == 1:
            goal = lasso.reduction**2 * moved
            for s in range(size):
                goal += 1e-4 * noise * noise * z[s] * z[s] * gram[s, s]
        if moved <= goal:
            return
        if done % max(_PASSES_PER_NEWTON_STEP, size // 8) == 0:
            _newton_step(lasso, size, noise)


@kernel(helper=True, allocates=False, inline=True)
def _follow(lasso: Lasso, size: int, s: int, step: float) -> None:
    """Bring the slopes in line with a step in z[s]."""
    for t in range(0, size, WIDTH):
        put(lasso.slopes, 0, t, across(lasso.slopes, 0, t) + -step * across(lasso.gram, s, t))


@kernel(helper=True, fastmath=True, allocates=False)
def _newton_step(lasso: Lasso, size: int, noise: float) -> None:
    """Move to the optimum for the present signs, dropping each entry that reaches zero first."""
    z, penalties, support, step = lasso.z, lasso.penalties, lasso.support, lasso.step
    for _ in range(4):
        count = 0
        for s in range(size):
            if z[s] != 0:
                support[count] = s
                step[count] = lasso.slopes[0, s] - np.copysign(penalties[s], z[s])
                count += 1
        _solve(lasso.gram, support, count, lasso.factor, step, noise)
        share, blocking = 1.0, -1
        for a in range(count):
            s = support[a]
            if penalties[s] > 0 and z[s] * (z[s] + share * step[a]) < 0:
                share, blocking = -z[s] / step[a], a
        for a in range(count):
            s = support[a]
            move = -z[s] if a == blocking else share * step[a]
            z[s] += move
            _follow(lasso, size, s, move)
        if blocking < 0:
            return


@kernel(helper=True, fastmath=True, allocates=False)
def _solve(
    gram: Floats, support: Ints, count: int, factor: Floats, b: Floats, ridge: float
) -> None:
    """Overwrite b with G⁻¹b on the support, by Cholesky. The ridge lets G be singular."""
    for a in range(count):
        for c in range(a + 1):
            entry = rest = gram[support[a], support[c]]
            for t in range(c):
                rest -= factor[a, t] * factor[c, t]
            if c < a:
                factor[a, c] = rest * factor[c, c]
            else:
                factor[a, a] = 1 / np.sqrt(max(rest, 0.0) + ridge * entry)
        rest = b[a]
        for t in range(a):
            rest -= factor[a, t] * b[t]
        b[a] = rest * factor[a, a]
    for a in range(count - 1, -1, -1):
        b[a] = value = b[a] * factor[a, a]
        for t in range(a):
            b[t] -= value * factor[a, t]
