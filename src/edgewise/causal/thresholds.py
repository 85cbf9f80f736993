"""The causal default's statistical thresholds, each with its reason.

`python -m benchmarks.causal ablation` changes them one at a time. Costs and gains are in nats.
"""

from typing import NamedTuple


class CausalThresholds(NamedTuple):
    # An edge costs this multiple of its log prior odds: a search of a wide table finds more false
    # edges than testing each pair once would.
    odds_multiplier: float = 1.25
    # What the first edge costs besides: a table may well be noise.
    first_edge_cost: float = 2.0
    # The least that an edge costs, however dense the first graph was.
    least_edge_cost: float = 2.0
    # What a bend, a product or an uneven spread costs beyond its Occam factor: there are many to
    # try, and linear data should take none.
    term_cost: float = 3.0
    # Where most variables have levels, regressions replace tables only if they add this share to
    # the first families' scores. Tables are far quicker, and hold any interaction.
    regression_gain: float = 0.035
    # By how much unordered levels must fit better, before numbered or worded ones lose their order.
    unordered_gain: float = 5.0
    # The chance that linear Gaussian data are taken to need the regressions, which costs only time.
    departure_level: float = 0.01
    # A shape directs an edge only by this gain, and if the model's fit passes at this level.
    direction_gain: float = 3.0
    fit_level: float = 0.01
    # An edge is an arrow if this share of the resamples direct it so.
    arrow_confidence: float = 0.9
    # With hidden causes, resamples test at this share of the level. At the full one, the several
    # tests behind a true mark would overturn it too often by chance.
    retest_level: float = 0.1
    # An edge that fewer resamples have makes no cause or effect of a target.
    edge_confidence: float = 0.5
    # The steps of the search beyond descent.
    perturbations: bool = True
    distant_parents: bool = True
