"""Expected partial correlation (Mwebaze and Quinn 2010).

For a variable C and two neighbours that are not adjacent, δ = |ρ(Bi, Bj | C)| − |ρ(Bi, Bj)| is
positive only if both are causes of C. Simulated networks of three variables give its likelihoods.
"""

from functools import lru_cache
from typing import Literal

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.members.panel import MemberPanel
from edgewise.causal.statistics.independence import DataTest

Structure = Literal["collider", "chain", "fork"]

_BINS = 41


def cause_evidence(
    test: DataTest, panel: MemberPanel, adjacent: Bools, ratios: Floats, rows: int
) -> Floats:
    """For each place, the log Bayes factor of "it causes the first place" against the reverse.

    Each partner j gives (L(δ | collider) + L(δ | chain or fork)) / 2 L(δ | chain or fork).
    """
    partners = panel.pairs() & ~adjacent
    partners[:, 0] = False
    row, i, j = np.nonzero(partners)
    a, b = panel.nodes[row, i], panel.nodes[row, j]
    delta = test.correlation(a, b, panel.nodes[row, 0]) - test.correlation(a, b)
    tested = ~np.isnan(delta)
    factors = np.zeros(partners.shape)
    factors[row[tested], i[tested], j[tested]] = np.log((ratios[_bin(delta[tested], rows)] + 1) / 2)
    return np.asarray(np.round(factors.sum(axis=1) + factors.sum(axis=2), 9))


def cause_probability(evidence: Floats, prior: Floats) -> Floats:
    cause = prior * np.exp(evidence.clip(-30, 30))
    return np.asarray(cause / (cause + (1 - prior)))


@lru_cache(maxsize=32)
def likelihood_ratios(binary: bool, rows: int, networks: int, seed: int) -> Floats:
    """L(δ | collider) / L(δ | chain or fork) for each bin of δ, from `networks` of each class."""
    rng = np.random.default_rng(seed)

    def likelihood(*structures: Structure) -> Floats:
        count = networks // len(structures)
        deltas = np.concatenate([simulate(s, binary, rows, count, rng) for s in structures])
        return np.bincount(_bin(deltas, rows), minlength=_BINS) + 0.5

    ratios = likelihood("collider") / likelihood("chain", "fork")
    # A large δ is too rare to count well, but it is no weaker a sign than a smaller one.
    ratios[_BINS // 2 :] = np.maximum.accumulate(ratios[_BINS // 2 :])
    ratios[_BINS // 2 :: -1] = np.minimum.accumulate(ratios[_BINS // 2 :: -1])
    return ratios


def simulate(
    structure: Structure, binary: bool, rows: int, networks: int, rng: np.random.Generator
) -> Floats:
    """δ in a sample of `rows` from each of many random networks on Bi, C and Bj."""
    draw = _binary_covariances if binary else _gaussian_covariances
    s = draw(structure, max(rows, 4), networks, rng)
    with np.errstate(invalid="ignore", divide="ignore"):
        given = s - s[:, 1, None] * s[None, 1] / s[1, 1]
        before, after = (np.abs(m[0, 2]) / np.sqrt(m[0, 0] * m[2, 2]) for m in (s, given))
        return np.asarray(np.nan_to_num(after - before).clip(-1, 1))


def _binary_covariances(
    structure: Structure, rows: int, networks: int, rng: np.random.Generator
) -> Floats:
    """3 × 3 × networks, for conditional tables drawn uniformly."""

    def table(*shape: int, axis: int) -> Floats:
        chance = rng.random((*shape, networks))
        return np.concatenate([1 - chance, chance], axis=axis)

    if structure == "collider":
        joint = table(1, 1, 1, axis=0) * table(1, 1, 1, axis=2) * table(2, 1, 2, axis=1)
    elif structure == "chain":
        joint = table(1, 1, 1, axis=0) * table(2, 1, 1, axis=1) * table(1, 2, 1, axis=2)
    else:
        joint = table(1, 1, 1, axis=1) * table(1, 2, 1, axis=0) * table(1, 2, 1, axis=2)
    shares = rng.multinomial(rows, joint.reshape(8, networks).T).T / rows
    values = np.indices((2, 2, 2), float).reshape(3, 8)
    means = values @ shares
    return np.asarray((values[:, None] * values) @ shares - means[:, None] * means)


def _gaussian_covariances(
    structure: Structure, rows: int, networks: int, rng: np.random.Generator
) -> Floats:
    """3 × 3 × networks, for slopes in (−1, 1), by Bartlett's factor of the noise's covariance."""
    factor = rng.standard_normal((3, 3, networks)) * np.tri(3, k=-1)[:, :, None]
    for variable in range(3):
        factor[variable, variable] = np.sqrt(rng.chisquare(rows - 1 - variable, networks))
    edges = {"collider": ((0, 1), (2, 1)), "chain": ((0, 1), (1, 2)), "fork": ((1, 0), (1, 2))}
    for cause, effect in edges[structure]:
        factor[effect] += rng.uniform(-1, 1, networks) * factor[cause]
    return np.asarray(np.einsum("ikn,jkn->ijn", factor, factor))


def _bin(delta: Floats, rows: int) -> Ints:
    """Bins that are as fine as the sampling noise near 0, and wider further out."""
    position = np.arcsinh(delta * np.sqrt(rows)) / np.arcsinh(np.sqrt(rows))
    return np.asarray(np.rint((position + 1) * (_BINS // 2)), np.int64)
