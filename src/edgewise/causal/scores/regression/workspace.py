"""One thread's regression: its terms, their coefficients, and what they predict for each row."""

from typing import NamedTuple

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.scores.model import Query
from edgewise.causal.scores.regression.basis import Basis
from edgewise.causal.scores.regression.noise import new_bins

MOST_COEFFICIENTS = 256
MOST_PRODUCTS = 24
# The first coefficients belong to the likelihood: an ordinal variable's scale and thresholds.
OWN = 3
# The places in `Workspace.state`.
CHILD, SCALE, COEFFICIENTS, TERMS, PRODUCTS, HAS_SPREAD, KEEP = range(7)
# The places in `Workspace.numbers`.
ROWS, NOISE_VARIANCE = range(2)


class Workspace(NamedTuple):
    """A term is a line, bend, product or spread, with a coefficient per column and predictor.

    A continuous variable's second predictor is the log of its noise's precision.
    """

    query: Query
    basis: Basis
    term_cost: float
    baselines: Floats  # variables × scales: the evidence with no parents, or NaN. Threads share it.
    state: Ints
    numbers: Floats
    # Per term: its kind, the places of its one or two parents, and its span of coefficients.
    terms: Ints
    term_costs: Floats
    offers: Floats  # per term on offer: its kind, two places, its gain and its prior variance
    # Per coefficient.
    predictor: Ints
    column: Ints  # in the basis, or past its end in `products`
    precision: Floats  # of its prior
    values: Floats
    gradient: Floats
    curvature: Floats
    vectors: Floats  # room
    inverse: Floats  # of the curvature
    matrix: Floats  # room
    # Per predictor and row: its value, and the log-likelihood's slope and curvature in it.
    offsets: Floats  # where the values start from; none by default
    linear: Floats
    slopes: Floats
    weights: Floats
    mass: Floats  # each predictor's sum of weights
    products: Floats
    factors: Ints  # the two columns behind each product
    residuals: Floats
    spare: Floats
    listed: Ints  # room for coefficients and columns
    multiples: Floats
    bins: Floats


def new_workspace(query: Query, basis: Basis, term_cost: float, baselines: Floats) -> Workspace:
    most, rows = MOST_COEFFICIENTS + 4, basis.columns.shape[1]
    predictors = max(2, int(basis.predictors.max()))

    def by_row(height: int) -> Floats:
        return np.empty((height, rows), np.float32)

    return Workspace(
        query,
        basis,
        float(term_cost),
        baselines,
        state=np.zeros(KEEP + 1, np.int64),
        numbers=np.zeros(2),
        terms=np.zeros((most, 5), np.int64),
        term_costs=np.zeros(most),
        offers=np.zeros((most, 5)),
        predictor=np.zeros(most, np.int64),
        column=np.zeros(most, np.int64),
        precision=np.zeros(most),
        values=np.zeros(most),
        gradient=np.zeros(most),
        curvature=np.zeros(most),
        vectors=np.zeros((7, most)),
        inverse=np.empty((most, most)),
        matrix=np.empty((most, most)),
        offsets=by_row(0),
        linear=by_row(predictors),
        slopes=by_row(predictors),
        weights=by_row(predictors),
        mass=np.zeros(predictors),
        products=by_row(MOST_PRODUCTS),
        factors=np.zeros((MOST_PRODUCTS, 2), np.int64),
        residuals=by_row(1)[0],
        spare=by_row(2),
        listed=np.zeros((2, most), np.int64),
        multiples=np.zeros(4, np.float32),
        bins=new_bins(),
    )
