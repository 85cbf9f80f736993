"""A sweep: solve each output's lasso in turn, and write its row of M and its column of Σ.

With z = (β, γ) on the output's working set A of outputs and B of inputs, G is the Gram matrix of
the rows of M_A and X_B, plus Σ_AA in the first block. Then m = βᵀM_A + γᵀX_B, the column of Σ is
Σ_·A β, and Sjj − zᵀGz is 1 / Λjj. Σ stays positive definite while that stays positive.

From an arbitrary start it may not. So the unexplained variance has a floor, and the output's total
variance is raised above Sjj as far as that needs. This is still exact coordinate ascent, for the
problem with the bound Λjj ≤ 1 / floor, whose dual is feasible after one sweep from anywhere.

Strips that no edge joins need nothing of each other for their lassos. So threads take them at once
and write only their rows. The columns follow, and where two strips cross, the later one's updates
are repeated on what the earlier one wrote. The outcome is that of one strip after the other.
"""

from typing import NamedTuple

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.layers.solvers.column.output import Active, Sets, solve_output
from edgewise.layers.solvers.column.rows import combine, dot, relax, relaxed
from edgewise.layers.solvers.column.strips import Schedule
from edgewise.runtime.jit import kernel
from edgewise.runtime.machine import by_reference
from edgewise.runtime.phases import NO_TASK, Phases, finish, take
from edgewise.runtime.vectors import WIDTH, across, down, put, zeros_as


class Variances(NamedTuple):
    """Per output: Sjj; that raised as far as the floor needs; and 1 / Λjj with its floor."""

    observed: Floats
    total: Floats
    unexplained: Floats
    floor: Floats


class Sweep(NamedTuple):
    """Of one block, whose Σ is padded to whole strips."""

    sigma: Floats
    table: Floats
    members: Ints
    schedule: Schedule
    sets: Sets
    variances: Variances
    relaxation: float
    noise: float
    # Per member: how far its coefficients moved and their size, both as if all variables had
    # variance 1, and the relaxation that it took.
    moved: Floats
    sizes: Floats
    relaxations: Floats


@kernel(allocates=False)
def sweep_strips(sweep: Sweep, active: Active, most: int, phases: Phases) -> int:
    """This thread's part in a sweep, up to `most` tasks of it. See `share_out`."""
    own, scratch = by_reference(sweep), by_reference(active)
    for done in range(most):
        task = take(phases)
        if task == NO_TASK:
            return done
        strip = own.schedule.strips[task]
        if own.schedule.writes_columns[task]:
            _write_columns(own, task)
        else:
            for i in range(strip, min(strip + WIDTH, len(own.members))):
                _update(own, scratch, strip, i)
        finish(phases)
    return most


@kernel(helper=True, allocates=False, fastmath=True)
def _update(sweep: Sweep, active: Active, strip: int, i: int) -> None:
    """Solve the lasso of member i, and write its mean, its row of Σ and its variances."""
    j, sets, variances, lasso = sweep.members[i], sweep.sets, sweep.variances, active.lasso
    count, inner = solve_output(j, strip, sweep.sigma, sweep.table, sets, active, sweep.noise)
    explained = moved = size = 0.0
    for s in range(count):
        e, z = active.entries[s], lasso.z[s]
        explained += z * (sets.targets[e] - lasso.slopes[0, s])
        scale = np.sqrt(lasso.gram[s, s] / variances.observed[j])
        moved += abs(z - sets.coefficients[e]) * scale
        size += abs(z) * scale
        sets.coefficients[e] = z
    used, overlap = 0, dot(sweep.table, j, active.line)
    for u in range(inner):
        column, z = active.columns[u], lasso.z[active.inner[u]]
        overlap += z * sweep.sigma[i, column]
        active.columns[used], active.weights[used] = column, z
        used += z != 0
    left, relaxation = variances.observed[j] - explained, sweep.relaxation
    # Far past the floor, Σ would otherwise be so near singular that rounding could break it.
    unexplained = max(left, variances.floor[j], -left / 4)
    total, past = explained + unexplained, relaxation - 1
    # The most that the over-relaxed column can explain, given that the old one was definite.
    most = relaxation * (relaxation * explained - 2 * past * overlap) + past**2 * variances.total[j]
    sweep.relaxations[i] = 1.0 if most > total - unexplained / 4 else relaxation
    sweep.moved[i] = moved + abs(total - variances.total[j]) / variances.observed[j]
    sweep.sizes[i] = size + 1
    variances.total[j], variances.unexplained[j] = total, unexplained
    square = relax(sweep.table, j, active.line, sweep.relaxations[i], 0.0)
    _write_row(sweep, active, strip, i, used)
    sweep.sigma[i, i] = total - square


@kernel(helper=True, allocates=False, fastmath=True, inline=True)
def _write_row(sweep: Sweep, active: Active, strip: int, i: int, used: int) -> None:
    sigma, columns, weights = sweep.sigma, active.columns, active.weights
    combine(sigma, columns, weights, used, active.line)
    if i > strip:  # The strip's finished columns are so far only in its rows.
        sums = zeros_as(sigma)
        for s in range(used):
            sums += weights[s] * down(sigma, strip, columns[s])
        put(active.line, 0, strip, sums)
    relax(sigma, i, active.line, sweep.relaxations[i], _tiny(sweep, i))
    for other in range(strip, strip + WIDTH):
        sigma[other, i] = sigma[i, other]


@kernel(helper=True, allocates=False, inline=True)
def _tiny(sweep: Sweep, i: int) -> float:
    return float(1e-4 * sweep.noise**2 * sweep.variances.observed[sweep.members[i]])


@kernel(helper=True, allocates=False)
def _write_columns(sweep: Sweep, task: int) -> None:
    """A strip's columns, except in the rows of its group's earlier strips."""
    sigma, strips, sets = sweep.sigma, sweep.schedule.strips, sweep.sets
    strip, earlier = strips[task], sweep.schedule.gates[task]
    for other in range(0, len(sigma), WIDTH):
        if earlier <= task and other == strips[earlier]:
            earlier += 1
        else:
            _mirror(sigma, strip, other)
    for later in strips[task + 1 : sweep.schedule.ends[task]]:
        for i in range(later, min(later + WIDTH, len(sweep.members))):
            sums, j = zeros_as(sigma), sweep.members[i]
            for e in range(sets.starts[j], sets.starts[j + 1]):
                if sets.coefficients[e] != 0 and sets.partners[e] < len(sets.places):
                    sums += sets.coefficients[e] * across(
                        sigma, sets.places[sets.partners[e]], strip
                    )
            old = across(sigma, i, strip)
            put(sigma, i, strip, relaxed(old, sums, sweep.relaxations[i], _tiny(sweep, i)))
        _mirror(sigma, later, strip)


@kernel(helper=True, allocates=False)
def _mirror(sigma: Floats, rows: int, columns: int) -> None:
    """Copy the tile at these rows and columns across the diagonal."""
    for column in range(columns, columns + WIDTH):
        put(sigma, column, rows, down(sigma, rows, column))
