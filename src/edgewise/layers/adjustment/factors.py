"""What moves much of a layer at once: sequencing depth, and hidden factors such as batches.

A leading principal component need not be a factor: a tight module or a long chain makes one too.
The difference is that a variable's neighbours account for those, and not for a factor. So the
components are found without some probe variables, and each must act on many of the probes given
their neighbours.
"""

import numpy as np
from scipy.linalg import eigh, qr

from edgewise.arrays import Bools, Floats, Ints
from edgewise.layers.adjustment.ancestry import spaced
from edgewise.layers.thresholds import THRESHOLDS

_FEWEST_COUNTED = 20
_MOST_FACTORS = 50
_PROBES, _NEIGHBOURS = 200, 6
_VARIMAX_STEPS = 50


def has_uneven_depth(values: Floats) -> bool:
    """Whether these variables (rows) are counts that all rise and fall together."""
    some = np.nan_to_num(values[spaced(len(values), 2000)])
    if len(some) < _FEWEST_COUNTED or some.min() < 0 or (some % 1).any():
        return False
    # Rating scales and percentages are whole numbers too.
    if some.max() <= (10 if np.mean(some == 0) > 0.5 else 100):
        return False
    logs = np.log1p(some)
    odd, even = (half - half.mean() for half in (logs[::2].mean(axis=0), logs[1::2].mean(axis=0)))
    return bool(odd @ even > THRESHOLDS.depth_agreement * np.sqrt((odd @ odd) * (even @ even)))


def factor_weights(rows: Floats, inputs: Floats, freedom: int, count: int | None) -> Floats:
    """Variables × factors, such that rows.T @ weights are the scores, the largest factor first.

    `rows` and `inputs` are residuals of length 1. `count` overrules the search.
    """
    most = min(int(THRESHOLDS.factor_freedom * freedom), len(rows) // 10, _MOST_FACTORS)
    if count is not None:
        scores, kept = _rotated(rows, components(rows, count)[1]), np.ones(count, bool)
    elif len(rows) < THRESHOLDS.factor_variables or most < 1:
        return np.empty((len(rows), 0))
    else:
        scores, kept = _search(rows, inputs, freedom, most)
    loadings = (rows @ scores).astype(np.float64)
    loadings *= np.where(np.sum(loadings**3, axis=0) < 0, -1, 1)
    weights = np.linalg.pinv(loadings).T[:, kept]
    return np.asarray(weights[:, np.argsort(-np.square(loadings[:, kept]).sum(axis=0))])


def _search(rows: Floats, inputs: Floats, freedom: int, most: int) -> tuple[Floats, Bools]:
    """Rotated components, and which of them are factors."""
    order = np.random.default_rng(0).permutation(len(rows))
    probes, others = np.split(order, [min(_PROBES, len(rows) // 3)])
    values, leading = components(rows[others], most)
    if not (count := above_noise(values, len(others), freedom)):
        return leading[:, :0], np.empty(0, bool)
    neighbours = _neighbours(rows[probes], np.vstack([rows, inputs]), probes, freedom)
    least = max(THRESHOLDS.factor_breadth, THRESHOLDS.factor_reach / len(rows))
    scores = _rotated(rows[others], leading[:, :count])
    return scores, _reach(rows[probes], neighbours, scores, freedom) >= least


def components(rows: Floats, count: int) -> tuple[Floats, Floats]:
    """The largest eigenvalues of the rows' correlations, and their vectors over the samples."""
    wide = len(rows) < rows.shape[1]
    gram = rows @ rows.T if wide else rows.T @ rows
    values, vectors = eigh(gram, subset_by_index=(len(gram) - count, len(gram) - 1))
    values, vectors = values[::-1], vectors[:, ::-1]
    if wide:  # In place: NumPy's would take ten times the memory.
        vectors = qr((vectors.T @ rows).T, overwrite_a=True, mode="economic")[0]
    return values, vectors


def above_noise(values: Floats, variables: int, freedom: int) -> int:
    """How many are past the Marchenko–Pastur edge of what the earlier ones leave."""
    taken = np.arange(len(values))
    noise = (variables - np.cumsum(values) + values) / (variables - taken)
    edges = noise * (1 + np.sqrt((variables - taken) / (freedom - taken))) ** 2
    return int(np.argmin(np.r_[values > 1.05 * edges, False]))


def _rotated(rows: Floats, scores: Floats) -> Floats:
    """Varimax. Principal components of equal size mix modules, and would each seem broad."""
    loadings, rotation = rows @ scores, np.eye(scores.shape[1], dtype=scores.dtype)
    for _ in range(_VARIMAX_STEPS * (scores.shape[1] > 1)):
        turned = loadings @ rotation
        squares = turned * turned
        left, _, right = np.linalg.svd(loadings.T @ (turned * (squares - squares.mean(axis=0))))
        rotation = left @ right
    return scores @ rotation


def _reach(probes: Floats, neighbours: Floats, scores: Floats, freedom: int) -> Floats:
    """The share of the probes that each component acts on, given their neighbours."""
    count = scores.shape[1]
    terms = np.hstack([np.repeat(scores.T[None], len(probes), 0), neighbours])
    inverse = np.linalg.inv(terms @ terms.swapaxes(1, 2) + 1e-5 * np.eye(terms.shape[1]))
    products = (terms @ probes[:, :, None])[:, :, 0]
    slopes = (inverse @ products[:, :, None])[:, :, 0]
    noise = np.maximum(1 - np.vecdot(slopes, products), 1e-5)[:, None] / (freedom - terms.shape[1])
    acts = slopes**2 > THRESHOLDS.factor_t**2 * noise * inverse.diagonal(axis1=1, axis2=2)
    return np.asarray(acts[:, :count].mean(axis=0))


def _neighbours(probes: Floats, pool: Floats, own: Ints, freedom: int) -> Floats:
    """For each probe, an orthonormal basis of the rows that forward selection would explain it by.

    It is padded with zeros. `own` is each probe's place in the pool.
    """
    each, threshold = np.arange(len(probes)), 2 * np.log(len(pool))
    basis = np.zeros((len(probes), min(_NEIGHBOURS, freedom // 8), pool.shape[1]), pool.dtype)
    left, squares = probes.copy(), np.ones((len(probes), len(pool)), pool.dtype)
    squares[each, own] = 0
    for step in range(basis.shape[1]):
        gains = np.square(left @ pool.T) / np.where(squares > 1e-3, squares, np.inf)
        best = gains.argmax(axis=1)
        pays = freedom * gains[each, best] > threshold * np.vecdot(left, left)
        new = pool[best] - (np.vecdot(basis, pool[best][:, None])[:, None] @ basis)[:, 0]
        new *= (pays / np.maximum(np.linalg.norm(new, axis=1), 1e-6))[:, None]
        basis[:, step] = new
        left -= np.vecdot(left, new)[:, None] * new
        squares -= np.square(new @ pool.T)
    return basis
