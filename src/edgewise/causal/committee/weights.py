"""How far to trust each member on this kind of data."""

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.options import CausalOptions
from edgewise.causal.statistics.normality import jarque_bera
from edgewise.causal.statistics.sample import Sample
from edgewise.causal.statistics.scales import normal_scores, standardise

# Fitted on random networks by `python -m benchmarks.committee fit`.
_DISCRETE = {"pc": 1.0, "epc": 2.0, "ges": 4.0, "mwst": 1.0, "k2": 0.1}
_CONTINUOUS = {"pc": 0.1, "epc": 1.0, "ges": 0.5, "mwst": 0.1, "k2": 4.0}
_LINGAM = 8.0
# Below this share of variables with non-Gaussian noise, LiNGAM abstains.
_FEWEST_NON_GAUSSIAN = 0.2
_PROBES = 32
_NON_GAUSSIAN_ABOVE = 14.0  # Jarque and Bera's statistic, at about p = 0.001


def member_weights(
    names: list[str], options: CausalOptions, sample: Sample, variables: Ints, neighbours: Ints
) -> dict[str, float]:
    """The user's weights where given. The rest are 1 as published, or come from the data."""
    weights = dict.fromkeys(names, 1.0)
    if options.preset != "paper" and len(names) > 1:
        fitted = dict(_DISCRETE if sample.discrete else _CONTINUOUS)
        if "lingam" in weights and "lingam" not in options.weights:
            share = non_gaussian_share(sample, variables, neighbours)
            fitted["lingam"] = round(_LINGAM * share, 2) if share >= _FEWEST_NON_GAUSSIAN else 0.0
        weights = {name: fitted.get(name, 1.0) for name in names}
    return weights | {name: float(weight) for name, weight in options.weights.items()}


def non_gaussian_share(sample: Sample, variables: Ints, neighbours: Ints) -> float:
    """The share of variables whose residuals on their neighbours suit LiNGAM.

    Those are continuous, among continuous neighbours, and not Gaussian even when every column is
    made so: a bent scale is no sign of a linear model with non-Gaussian noise.
    """
    rows = np.flatnonzero((neighbours >= 0).any(axis=1))
    if sample.discrete or not len(rows):
        return 0.0
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _PROBES)).astype(np.int64)]
    families = (np.r_[variables[row], neighbours[row][neighbours[row] >= 0]] for row in rows)
    return sum(_is_non_gaussian(sample, family) for family in families) / len(rows)


def _is_non_gaussian(sample: Sample, family: Ints) -> bool:
    complete = (sample.codes[family] >= 0).all(axis=0)
    if sample.levels[family].any() or complete.sum() < 10 * len(family):
        return False
    columns = [sample.raw(node)[complete] for node in family.tolist()]
    return all(
        jarque_bera(_residuals(np.array([scaled(column) for column in columns])))
        > _NON_GAUSSIAN_ABOVE
        for scaled in (standardise, normal_scores)
    )


def _residuals(values: Floats) -> Floats:
    """Those of the first row on the others."""
    products = values @ values.T
    slopes = np.linalg.solve(products[1:, 1:] + 1e-6 * np.eye(len(values) - 1), products[1:, 0])
    return np.asarray(values[0] - slopes @ values[1:])
