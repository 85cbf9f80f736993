"""Which family models a table gets, judged on its first graph."""

import numpy as np

from edgewise.arrays import Bools, Ints
from edgewise.causal.lists import compacted, induced, inverted, lengths
from edgewise.causal.scores.dirichlet import Dirichlet
from edgewise.causal.scores.model import IMPOSSIBLE, FamilyModel
from edgewise.causal.scores.regression.model import RegressionModel
from edgewise.causal.scores.score import Score
from edgewise.causal.statistics.sample import Sample

_PROBES = 16
_PROBE_ROWS = 5000
_DECISIVE = 500.0  # nats; no one family counts for more
_MOSTLY = 0.8
_MOST_UNORDERED_LEVELS = 12
# With many rows, unordered levels fit any rating a little better. They must add this share.
_UNORDERED_SHARE = 0.25


def needs_tables(model: FamilyModel, parents: Ints) -> bool:
    """Whether categories depend on each other in ways that regressions hold worse than tables."""
    sample = model.sample
    scales = _scales(sample)
    parents = induced(parents, sample.levels > 0)
    # Elsewhere a table and a regression are one model.
    telling = (lengths(parents) > 1) | (scales & (lengths(parents) > 0))
    children = np.flatnonzero(telling)
    children = children[:: len(children) // _PROBES + 1]
    if not len(children):
        return sample.discrete and not scales.any()
    nodes = np.setdiff1d(np.r_[children, parents[children].ravel()], -1)
    rows = sample.spaced(_PROBE_ROWS)
    part = sample.subset(nodes).resample(rows), model.thresholds, model.runtime
    given = np.where(parents[children] >= 0, np.searchsorted(nodes, parents[children]), -1)
    table, regression = (
        Score(kind(*part), slots=2).of(np.searchsorted(nodes, children), given)
        for kind in (Dirichlet, RegressionModel)
    )
    needed = model.thresholds.regression_gain * table.clip(0).sum() * is_mostly_discrete(sample)
    return bool((regression - table).clip(-_DECISIVE, _DECISIVE).sum() <= needed)


def is_mostly_discrete(sample: Sample) -> bool:
    return bool(np.mean(sample.levels > 0) >= _MOSTLY)


def with_orders_checked(score: Score, parents: Ints) -> Score:
    """The score, in which each scale that its neighbours show to have no order is a category."""
    model = score.model
    assert isinstance(model, RegressionModel)
    neighbours = compacted(np.hstack([parents, inverted(parents)]), 4)
    short = _scales(model.sample) & (model.sample.levels <= _MOST_UNORDERED_LEVELS)
    scales = np.flatnonzero(short & (lengths(neighbours) > 0))
    if not len(scales):
        return score
    ordered, unordered = (
        Score(own, slots=2).of(scales, neighbours[scales])
        for own in (model, model.unordering(scales))
    )
    needed = ordered + _UNORDERED_SHARE * ordered.clip(0) + model.thresholds.unordered_gain
    lost = scales[(unordered > needed) & (ordered > IMPOSSIBLE)]
    return Score(model.unordering(lost), score.specialists) if len(lost) else score


def _scales(sample: Sample) -> Bools:
    return np.asarray((sample.levels > 2) & ~sample.categorical)
