"""HITON-PC (Aliferis et al. 2003), for a batch of variables in step."""

import numpy as np

from edgewise.arrays import Bools, Ints
from edgewise.causal.statistics.counts import NOBODY
from edgewise.causal.statistics.independence import IndependenceTest


def hiton_pc(
    test: IndependenceTest,
    variables: Ints,
    candidates: Ints,
    most_given: int,
    certain: Bools | None = None,
) -> Ints:
    """Of each variable's row of candidates, those that no subset of the others separates from it.

    Rows are padded with NOBODY, and come back strongest first. `certain` ones are never dropped.
    A descendant can survive, but then the variable does not survive in that descendant's own row.
    """
    if certain is None:
        certain = np.zeros(candidates.shape, bool)
    rows, places = np.nonzero(candidates >= 0)
    marginal = test.separate(
        variables[rows], candidates[rows, places], candidates[rows, :0], range(1)
    )
    weakness = np.full(candidates.shape, np.inf)
    weakness[rows, places] = np.where(marginal.separated, np.inf, marginal.log_p)
    weakness[certain] = -np.inf
    order = np.argsort(weakness, axis=1, kind="stable")
    members = np.take_along_axis(np.where(weakness < np.inf, candidates, NOBODY), order, axis=1)
    first_doubtful = certain.sum(axis=1)

    def eliminate(place: int, pools: Ints) -> None:
        rows = np.flatnonzero((members[:, place] >= 0) & (place >= first_doubtful))
        sizes = range(1, most_given + 1)
        found = test.separate(variables[rows], members[rows, place], pools[rows], sizes)
        members[rows[found.separated], place] = NOBODY

    members = packed(members)
    for place in range(1, members.shape[1]):  # Admit each given those admitted before it.
        eliminate(place, members[:, :place])
    members = packed(members)
    for place in reversed(range(members.shape[1] - 1)):  # Those admitted later may explain it.
        eliminate(place, members)
    return packed(members)


def packed(rows: Ints) -> Ints:
    """Rows with their padding moved to the end, and no wider than they need to be."""
    order = np.argsort(rows < 0, axis=1, kind="stable")
    return np.take_along_axis(rows, order[:, : (rows >= 0).sum(axis=1).max(initial=0)], axis=1)
