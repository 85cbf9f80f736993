"""How much rows of one cluster repeat each other, and so overstate the evidence for an edge."""

import numpy as np

from edgewise.arrays import Floats
from edgewise.causal.statistics.sample import Sample
from edgewise.causal.statistics.scales import normal_scores


def excess_dependence(sample: Sample) -> Floats:
    """Per variable, a factor such that two independent ones' design effect is 1 + their product.

    That effect is 1 + (m − 1) ρ₁ ρ₂, for clusters of m rows and intraclass correlations ρ
    (Scott and Holt 1982). A variable of several contrasts counts once for each.
    """
    excess, clusters = np.zeros(len(sample)), sample.clusters
    if clusters is None:
        return excess
    sizes = np.bincount(clusters)
    others = float(sizes @ (sizes - 1)) / len(clusters)
    for variable in range(len(sample) if others else 0):
        present = sample.codes[variable] >= 0
        own = clusters[present]
        counts = np.bincount(own)
        pairs = max(float(counts @ (counts - 1)), 1.0)
        if sample.categorical[variable]:
            codes = sample.codes[variable, present]
            common = np.flatnonzero(np.bincount(codes))[: max(sample.levels[variable] - 1, 1)]
            columns = [normal_scores((codes == level) * 1.0) for level in common]
        else:
            columns = [normal_scores(sample.raw(variable)[present])]
        for column in columns:
            sums = np.bincount(own, column)
            excess[variable] += np.clip((sums @ sums - column @ column) / pairs, 0, 1)
    return np.asarray(excess * np.sqrt(others))
