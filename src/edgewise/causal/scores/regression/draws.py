"""Gibbs sampling of missing cells under fitted regressions. Each draw is another row's cell."""

from collections.abc import Sequence

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.scores.regression.basis import (
    CONTINUOUS,
    LINE,
    NOMINAL,
    ORDINAL,
    Basis,
    copy_cells,
)
from edgewise.causal.scores.regression.family import FittedFamily

_DONORS = 12
_BATCH = 8192
_WINDOW = 10  # ranks on either side, for a continuous margin's density


def redraw(
    basis: Basis,
    variable: int,
    rows: Ints,
    donors: Ints,
    families: Sequence[FittedFamily],
    rng: np.random.Generator,
) -> None:
    """Draw donors[rows] anew, and copy their cells. `families` are those that hold the variable.

    The rows that have the variable are sorted by it, and stand for its margin. Each cell chooses
    among a few that are evenly spaced around its present one: far apart, and then close together.
    """
    present = np.flatnonzero(np.bincount(rows, minlength=len(donors)) == 0)
    is_nominal = basis.kinds[variable] == NOMINAL
    key = (
        basis.responses[variable, 0]
        if is_nominal
        else basis.columns[basis.spans[variable, LINE, 0]]
    )
    present = present[np.argsort(key[present], stable=True)]
    rank = np.zeros(len(donors), np.int64)
    rank[present] = np.arange(len(present))
    own = [family for family in families if family.child == variable]
    margin = _log_margin(own[0], present) if own else np.zeros(len(present))
    wide = len(present) / _DONORS
    for spacing in (wide, wide / 6) if basis.kinds[variable] == CONTINUOUS else (wide,):
        for start in range(0, len(rows), _BATCH):
            cells = rows[start : start + _BATCH]
            offsets = np.arange(_DONORS) - rng.integers(_DONORS, size=(len(cells), 1))
            places = rank[donors[cells], None] + np.rint(offsets * max(spacing, 1)).astype(np.int64)
            places %= len(present)
            offered, weights = present[places], rng.gumbel(size=places.shape)
            density: Floats
            for family in families:
                used = basis.used[basis.used_of[family.child], cells, None]
                if family.child == variable:
                    density = family.log_density(family.linear(cells), offered) - margin[places]
                else:
                    linear = family.linear(cells, variable, offered)
                    density = family.log_density(linear, cells[:, None])
                weights += used * density
            donors[cells] = offered[np.arange(len(cells)), weights.argmax(axis=1)]
    copy_cells(basis, variable, rows, donors[rows])


def _log_margin(family: FittedFamily, present: Ints) -> Floats:
    """How common the value of each of these sorted rows is among them, up to a constant."""
    from scipy.special import ndtr

    responses = family.basis.responses[family.child][:, present].astype(float)
    if family.kind == CONTINUOUS:
        values, places = np.sort(responses[family.scale]), np.arange(len(present))
        low, high = (places - _WINDOW).clip(0), (places + _WINDOW).clip(max=len(present) - 1)
        return np.asarray(np.log((high - low + 1) / (values[high] - values[low] + 1e-9)))
    _, level, sizes = np.unique(responses[0], return_inverse=True, return_counts=True)
    if family.kind == ORDINAL and len(sizes) > _DONORS:
        return np.asarray(np.log(ndtr(responses[1]) - ndtr(responses[0])))
    return np.asarray(np.log(sizes[level]))
