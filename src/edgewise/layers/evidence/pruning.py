"""A fit's worth on the path of penalties: the extended BIC (Chen and Chen, 2008) of those of its
edges that pay for themselves."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from scipy.special import gammaln

from edgewise.arrays import Floats, Ints
from edgewise.layers.evidence.regressions import Regressions
from edgewise.layers.layer_data import Posed
from edgewise.layers.options import LayersOptions
from edgewise.layers.problem import Fit, Weights
from edgewise.layers.refitting.statistics import Statistics
from edgewise.layers.thresholds import THRESHOLDS
from edgewise.runtime.executor import Runtime

# At γ = 1, the threshold of an edge is about that of this false discovery rate.
_NATURAL_FDR = 0.05


class ExtendedBIC(NamedTuple):
    """The criterion's penalty. Here pairs of numbers are for edges within a layer, then into it."""

    searched: Floats
    gamma: float
    # The threshold of an entry of Θ is multiplied by the square of its weight.
    weights: Weights = Weights()

    @classmethod
    def of(cls, posed: Posed, options: LayersOptions) -> Self:
        problem = posed.problem
        distinct = np.count_nonzero(problem.inputs.copies) + posed.unlisted
        pairs = np.array([problem.q * (problem.q - 1) / 2, problem.q * distinct])
        # A laxer rate must be offered the weaker edges that it would admit.
        pairs *= min(_NATURAL_FDR / options.fdr, 1)
        return cls(pairs + THRESHOLDS.padding, options.gamma, posed.weights)

    def penalty(self, freedom: int, edges: Ints) -> float:
        absent = np.maximum(self.searched - edges, 0)
        ways = gammaln(self.searched + 1) - gammaln(edges + 1) - gammaln(absent + 1)
        return float(edges.sum() * _base_threshold(freedom) + 2 * self.gamma * ways.sum())

    def thresholds(self, freedom: int, edges: Ints) -> Floats:
        """What the last of these edges added to the penalty."""
        odds = np.maximum((self.searched - edges + 1) / np.maximum(edges, 1), 1)
        return np.asarray(_base_threshold(freedom) + 2 * self.gamma * np.log(odds))


class Proposals(NamedTuple):
    """A fit's edges. `sources` are rows of the statistics: the outputs, and then the inputs."""

    sources: Ints
    targets: Ints
    values: Floats

    @classmethod
    def of(cls, fit: Fit, statistics: Statistics) -> Self:
        upper, into = sp.triu(fit.precision, 1, format="coo"), sp.coo_array(fit.theta)
        inputs = upper.shape[0] + np.searchsorted(statistics.inputs, into.row)
        ends = np.r_[upper.row, inputs], np.r_[upper.col, into.col]
        return cls(ends[0].astype(np.int64), ends[1].astype(np.int64), np.r_[upper.data, into.data])


class Pruned(NamedTuple):
    """The numbers of edges that pay, and their extended BIC less the empty graph's, per sample."""

    edges: Ints
    criterion: float


def prune(statistics: Statistics, fit: Fit, criterion: ExtendedBIC, runtime: Runtime) -> Pruned:
    """An edge's threshold is what it adds to the penalty, so it rises as others are dropped."""
    q, proposals = fit.precision.shape[0], Proposals.of(fit, statistics)
    regressions = Regressions(statistics, q, *proposals)
    into = proposals.sources >= q
    kinds, kept, share = into.astype(np.intp), np.ones(len(into), bool), np.ones(len(into))
    inputs = statistics.inputs[proposals.sources[into] - q]
    share[into] = criterion.weights.times(1, inputs, proposals.targets[into]) ** 2
    offered = edges = np.bincount(kinds, minlength=2)
    while True:
        asked = criterion.thresholds(statistics.freedom, edges)
        floors = _base_threshold(statistics.freedom) + 4 + 2 * np.log((offered + 1) / (edges + 1))
        own = share * asked[kinds]
        tests, gain = regressions.weigh(kept, own, np.minimum(floors[kinds], own), runtime)
        kept &= tests.margin >= 1
        before, edges = edges, np.bincount(kinds[kept], minlength=2)
        if (before - edges <= before // 1000).all():
            break
    penalty = criterion.penalty(statistics.freedom, edges) - (asked[kinds] - own)[kept].sum()
    return Pruned(edges, float(penalty - gain) / statistics.freedom)


def _base_threshold(freedom: int) -> float:
    """BIC's log n, for edges expected to be correlations of about 0.3 rather than 1."""
    return float(np.log1p(freedom / 10))
