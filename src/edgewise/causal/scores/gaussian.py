"""Linear effects with normal noise, scored by BIC from one matrix of products.

It is final for tables that show no departure from it. For all others it is the quick first guess:
a category is a block of contrasts, and a skewed or ordinal column is its normal scores.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.scores.callbacks import Callback, compiled
from edgewise.causal.scores.gaussian_draws import redraw_numbers
from edgewise.causal.scores.model import IMPOSSIBLE, FamilyModel, Query
from edgewise.causal.statistics.moments import (
    EXPLAINED,
    CovarianceRoom,
    Moments,
    covariance,
    eliminate,
    new_block,
)
from edgewise.runtime.jit import kernel

# A level that its parents determine gains its entropy, but has no bound in a Gaussian likelihood.
_LEVELS_FLOOR = 0.05
# A regression takes time as the cube of its columns, and a move among wide ones takes many.
_AFFORDABLE_COLUMNS = 6


class _Regressions(NamedTuple):
    query: Query
    moments: Moments
    floors: Floats  # per variable, the least share of its variance that parents can leave
    block: CovarianceRoom
    family: Ints


class Gaussian(FamilyModel):
    name = "linear"
    assumption = (
        "Effects are linear and add up, and the noise is normal. The data showed no departure "
        "from that."
    )
    prunes = True

    def callback(self, query: Query) -> Callback:
        moments = self.sample.moments(self.runtime)
        floors = np.where(self.sample.levels > 0, _LEVELS_FLOOR, EXPLAINED)
        room = new_block(moments), query.members.copy()
        return compiled(_score, _Regressions(query, moments, floors, *room))

    def redrawn(self, parents: Ints, rng: np.random.Generator) -> Self:
        sample, moments = self.sample, self.sample.moments(self.runtime)
        codes = sample.codes.copy()
        for variable in sample.imputed:
            codes[variable, sample.drawn(variable)] = -1
        imputed = np.array(sample.imputed, np.int64)
        redraw_numbers(moments._replace(codes=codes), imputed, parents, rng, self.runtime)
        drawn = sample.with_moments(moments.values)
        sample.release()
        return type(self)(drawn, self.thresholds, self.runtime)

    @property
    def work(self) -> int:
        return min(self.sample.rows, 5000)

    def affordable(self, parents: Ints) -> float:
        widths = np.append(self.sample.widths, 0)
        columns = widths[:-1] + widths[parents].sum(axis=1)
        return min(1.0, _AFFORDABLE_COLUMNS**3 / float(np.mean(columns**3.0) + 1)) ** 2


@kernel(helper=True, allocates=False)
def _score(data: _Regressions) -> float:
    child, size, family = data.query.sizes[0], data.query.sizes[1], data.family
    matrix, spare, first = data.block.matrix, data.block.spare, data.moments.first
    for place in range(size + 1):
        family[place] = data.query.members[place] if place < size else child
    width, rows = covariance(data.moments, family, size + 1, child, data.block)
    if width == 0 or rows < width + 3:
        return IMPOSSIBLE
    own = first[child + 1] - first[child]
    given = width - own
    for i in range(own):
        for j in range(i + 1):
            spare[i, j] = matrix[given + i, given + j]
    eliminate(spare, 0, own, own)
    eliminate(matrix, 0, width, width)
    gain = 0.0
    for i in range(own):
        if spare[i, i] > EXPLAINED:
            left = max(matrix[given + i, given + i] / spare[i, i], data.floors[child])
            gain -= rows * math.log(left) + given * math.log(rows)
    return gain / 2
