"""Whether a table of numbers departs from the linear Gaussian graph that was fitted to it.

Under that graph the residuals are independent and normal. Any bend, product or uneven spread, on
an edge or not, shows in their squares and cubes.
"""

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.lists import blankets, compacted
from edgewise.causal.scores.gaussian import Gaussian
from edgewise.causal.scores.products import best_products
from edgewise.causal.statistics.normality import jarque_bera
from edgewise.causal.statistics.scales import standardised
from edgewise.runtime.executor import Runtime

# Variables² × rows. A larger table is tested on fewer rows, and a wide one for fewer shapes.
_WORK = 1 << 28
_LEAST_ROWS, _MOST_ROWS = 1500, 50_000
_NARROW = 300
_TESTS = 4


def departs(model: Gaussian, parents: Ints, exogenous: Bools) -> bool:
    """The graph says nothing of the `exogenous` variables, such as lags, or of how they relate."""
    from scipy.special import chdtri

    sample, runtime, size = model.sample, model.runtime, len(parents)
    level = model.thresholds.departure_level / _TESTS
    rows = int(np.clip(_WORK / size**2, _LEAST_ROWS, _MOST_ROWS))
    moments = sample.moments(runtime)
    if sample.set_rows.any() or sample.ranked:
        return True
    values = moments.values.take(sample.spaced(rows), axis=1)
    residuals = _residuals(values, moments.products, parents)
    # The statistic's tail is far heavier than its χ² limit, unless there are very many rows.
    heavier = 1 + 60 / np.sqrt(values.shape[1])
    if max(map(jarque_bera, residuals[~exogenous]), default=0) > heavier * chdtri(2, level / size):
        return True
    lines, residuals = values.astype(np.float32), residuals.astype(np.float32)
    pools = blankets(parents, 24)
    if size <= 100:
        pools = compacted(np.hstack([pools, np.broadcast_to(np.arange(size), (size, size))]))
    tried = size * max(1, np.count_nonzero(pools >= 0) / size) ** 2
    products = best_products(lines, residuals, pools, runtime)[1]
    if products[~exogenous].max(initial=0) > chdtri(1, level / tried):
        return True
    return bool(_strongest_pair(residuals, exogenous, runtime) > 1.25 * chdtri(1, level / size**2))


def _residuals(values: Floats, products: Floats, parents: Ints) -> Floats:
    from scipy.sparse import csr_array

    size, known = len(parents), parents >= 0
    both = known[:, :, None] & known[:, None, :]
    blocks = products[parents[:, :, None], parents[:, None, :]] * both
    blocks += 1e-9 * (1 + products.diagonal().max()) * np.eye(parents.shape[1])
    cross = np.take_along_axis(products, parents, 1) * known
    slopes = np.linalg.solve(blocks, cross[:, :, None])[:, :, 0]
    effects = csr_array((slopes[known], (np.nonzero(known)[0], parents[known])), (size, size))
    return standardised(values - effects @ values)


def _strongest_pair(residuals: Floats, exogenous: Bools, runtime: Runtime) -> float:
    """The greatest χ² between a function of one variable's residuals and one of another's."""
    even = standardised(np.sqrt(1 + residuals * residuals))
    pairs = [(residuals, even), (even, even)]
    if len(residuals) <= _NARROW:
        odd = np.tanh(residuals)
        odd -= residuals * (np.vecdot(odd, residuals) / residuals.shape[1])[:, None]
        pairs.append((residuals, standardised(odd)))

    def strongest(task: tuple[Floats, Floats, int]) -> float:
        left, right, start = task
        products = left[start : start + 256] @ right[: start + 256 if left is right else None].T
        np.fill_diagonal(products[:, start:], 0)
        products[np.ix_(exogenous[start : start + 256], exogenous[: products.shape[1]])] = 0
        return float(np.abs(products).max())

    tasks = [(*pair, start) for pair in pairs for start in range(0, len(residuals), 256)]
    return float(max(runtime.map(strongest, tasks)) ** 2 / residuals.shape[1])
