"""From parents and children to the Markov blanket."""

import math
from collections.abc import Mapping

import numpy as np

from edgewise.arrays import Ints
from edgewise.causal.lists import padded
from edgewise.causal.statistics.independence import MOST_GIVEN, DataTest, IndependenceTest

_ADDED_AT_ONCE = 8


def spouses(
    test: IndependenceTest, variable: int, neighbours: Mapping[int, Ints], most_given: int
) -> Ints:
    """The neighbours' neighbours that depend on the variable once the one between is given."""
    own = neighbours[variable]
    found = set()
    for between in own.tolist():
        for other in np.setdiff1d(neighbours[between], np.r_[own, variable]).tolist():
            a, b = np.array([variable, variable]), np.array([other, other])
            pools = padded([own, neighbours[other]])
            apart = test.separate(a, b, pools, range(most_given + 1), thorough=True)
            given = apart.given[apart.log_p.argmax()]
            if not apart.separated.any() or between in given:
                continue
            given = np.r_[given[given >= 0], between]
            again = test.separate(a[:1], b[:1], given[None], range(len(given), len(given) + 1))
            if not again.separated[0]:
                found.add(other)
    return np.array(sorted(found), np.int64)


def completed(test: DataTest, variable: int, blanket: Ints, size: int, alpha: float) -> Ints:
    """The blanket, and whatever else still depends on the variable given it.

    One of many parents can be too faint for HITON until the others are given. This adds such
    variables and then prunes the additions, as IAMB does (Tsamardinos et al. 2003).
    """
    level, kept = math.log(alpha / size), len(blanket)
    untried = np.setdiff1d(np.arange(size), np.r_[blanket, variable])
    while len(blanket) + _ADDED_AT_ONCE <= MOST_GIVEN:
        log_p = test.log_p(variable, untried, blanket)
        best = np.argsort(log_p, kind="stable")[:_ADDED_AT_ONCE]
        best = best[log_p[best] < level]
        if not len(best):
            break
        blanket, untried = np.r_[blanket, untried[best]], np.delete(untried, best)
        while len(blanket) > kept:
            log_p = np.nan_to_num(test.log_p(variable, blanket[kept:], blanket), nan=-np.inf)
            if log_p.max() < level:
                break
            blanket = np.delete(blanket, kept + log_p.argmax())
    return blanket
