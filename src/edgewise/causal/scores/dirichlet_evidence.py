"""The marginal likelihood of a contingency table under a mixture of Dirichlet priors.

Two of the priors are centred on a distribution that all configurations of the parents share. That
is fitted to the child's margin, and so pays its Occam factor. It costs more the more configurations
tell of it, so that a table of single rows gains nothing over no parents.
"""

import math
from typing import NamedTuple

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.statistics.counts import Counts
from edgewise.runtime.jit import kernel

# Pseudo-counts per configuration of the parents, and how far each leans to the child's margin.
_STRENGTHS = np.array([0.15, 1.2, 6.0, 60.0])
_LEANINGS = np.array([0.0, 0.0, 1.0, 1.0])
_PRIORS = 4
_FEW = 16


class Priors(NamedTuple):
    """Pseudo-counts α, and tables for log Γ(α + n) − log Γ(α).

    Row first[v] + k is for level k of variable v, and the last row is for a configuration's total.
    """

    pseudo: Floats  # rows × priors
    rising: Floats  # rows × n × priors for n below _FEW, and then −log Γ(α)
    margins: Floats  # each level's share of the rows
    entropies: Floats  # of those margins, in each variable's first row
    taylor: Floats  # log Γ and its next two Taylor coefficients at each whole number
    halves: Floats  # log Γ(n / 2)


def build_priors(counts: Counts) -> Priors:
    from scipy.special import digamma, gammaln

    owner = np.repeat(np.arange(len(counts.levels)), counts.levels)
    sizes = np.bitwise_count(counts.bits.view(np.uint64)).sum(axis=1) + 0.5
    margin = (sizes / np.bincount(owner, sizes)[owner])[:, None]
    shares = _LEANINGS * margin + (1 - _LEANINGS) / counts.levels[owner, None]
    pseudo = np.vstack([shares * _STRENGTHS, _STRENGTHS])
    rising = np.zeros((len(pseudo), _FEW + 1, _PRIORS))
    rising[:, 1:_FEW] = np.log(pseudo[:, None] + np.arange(_FEW - 1)[:, None]).cumsum(axis=1)
    rising[:, _FEW] = -gammaln(pseudo)
    whole = np.arange(counts.codes.shape[1] + _STRENGTHS.max() + counts.levels.max() + 2).clip(1)
    taylor = np.stack([gammaln(whole), digamma(whole), 0.5 / (whole - 0.5)], axis=1)
    margin = margin[:, 0].copy()
    entropies = np.bincount(owner, -margin * np.log(margin)).astype(float)[owner]
    halves = gammaln(np.arange(2 * len(whole)).clip(1) / 2)
    return Priors(pseudo, rising, margin, entropies, taylor, halves)


@kernel(helper=True, allocates=False)
def log_evidence(priors: Priors, table: Ints, large: Ints, first: int, levels: int) -> float:
    """The log of the mean marginal likelihood of a table, whose rows have `levels` cells.

    Small counts are looked up. The others are first listed in `large`, without a branch, since no
    predictor can guess them. Each of a, b, c and d is the sum for one prior.
    """
    rising = priors.rising
    total_row = len(rising) - 1
    strengths = priors.pseudo[total_row]
    a = b = c = d = 0.0
    listed = 0
    third = fourth = 0.0  # the effective rows behind the shared distribution
    for start in range(0, len(table), levels):
        total = 0
        for level in range(levels):
            total += table[np.uint64(start + level)]
        if total == 0:
            continue
        third += total * (1 + strengths[2]) / (total + strengths[2])
        fourth += total * (1 + strengths[3]) / (total + strengths[3])
        for level in range(levels):
            count = table[np.uint64(start + level)]
            known = rising[np.uint64(first + level), np.uint64(min(count, _FEW))]
            a, b, c, d = a + known[0], b + known[1], c + known[2], d + known[3]
            large[np.uint64(listed), 0], large[np.uint64(listed), 1] = first + level, count
            listed += count >= _FEW
        known = rising[np.uint64(total_row), np.uint64(min(total, _FEW))]
        a, b, c, d = a - known[0], b - known[1], c - known[2], d - known[3]
        large[np.uint64(listed), 0], large[np.uint64(listed), 1] = total_row, total
        listed += total >= _FEW
    pseudo, taylor = priors.pseudo, priors.taylor
    for index in range(listed):
        row, count = np.uint64(large[index, 0]), large[index, 1]
        sign = -1.0 if large[index, 0] == total_row else 1.0
        a += sign * _log_gamma(taylor, pseudo[row, 0] + count)
        b += sign * _log_gamma(taylor, pseudo[row, 1] + count)
        c += sign * _log_gamma(taylor, pseudo[row, 2] + count)
        d += sign * _log_gamma(taylor, pseudo[row, 3] + count)
    c += _occam(priors, first, levels, third)
    d += _occam(priors, first, levels, fourth)
    best = max(max(a, b), max(c, d))
    mean = math.exp(a - best) + math.exp(b - best) + math.exp(c - best) + math.exp(d - best)
    return best + math.log(mean / _PRIORS)


@kernel(helper=True, allocates=False)
def exception_evidence(priors: Priors, table: Ints, margin: Ints, rows: int) -> float:
    """For a default table (Friedman and Goldszmidt 1996): one configuration differs from the rest.

    That holds causes that act only together, at the cost of two distributions however many they
    are. Each has Jeffreys's prior. The best exception stands for the mean over all.
    """
    halves, levels, best = priors.halves, len(margin), -np.inf
    for start in range(0, len(table), levels):
        total, evidence = 0, 0.0
        for level in range(levels):
            count = table[np.uint64(start + level)]
            total += count
            evidence += halves[np.uint64(2 * count + 1)]
            evidence += halves[np.uint64(2 * (margin[level] - count) + 1)]
        evidence -= halves[np.uint64(2 * total + levels)]
        best = max(best, evidence - halves[np.uint64(2 * (rows - total) + levels)])
    return float(
        best + 2 * (halves[levels] - levels * halves[1]) - math.log(len(table) / levels * _PRIORS)
    )


@kernel(helper=True, allocates=False)
def function_evidence(table: Ints, levels: int) -> float:
    """For a child that its parent determines, such as a coarser coding. It pays for the mapping."""
    evidence = -math.log(_PRIORS)
    for start in range(0, len(table), levels):
        seen = 0
        for cell in range(start, start + levels):
            seen += table[cell] > 0
        if seen > 1:
            return -np.inf
        evidence -= seen * math.log(levels)
    return evidence


@kernel(helper=True, allocates=False)
def _occam(priors: Priors, first: int, levels: int, rows: float) -> float:
    """The evidence less the likelihood of so many rows from the margin, under a flat prior."""
    taylor = priors.taylor
    evidence = taylor[levels, 0] - _log_gamma(taylor, levels + rows)
    for level in range(first, first + levels):
        evidence += _log_gamma(taylor, 1 + rows * priors.margins[level])
    return float(evidence + rows * priors.entropies[first])


@kernel(helper=True, allocates=False, inline=True)
def _log_gamma(taylor: Floats, x: float) -> float:
    whole = int(x + 0.5)
    terms, step = taylor[np.uint64(whole)], x - whole
    return float(terms[0] + step * (terms[1] + step * terms[2]))
