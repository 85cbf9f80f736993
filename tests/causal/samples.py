"""Small samples for the tests of the statistics and the scores."""

import numpy as np
import pandas as pd

from edgewise.causal.constraints import constrain
from edgewise.causal.design import Design
from edgewise.causal.encoding import sample_of as sample_for
from edgewise.causal.fitting import fit_dag
from edgewise.causal.interventions import Interventions
from edgewise.causal.options import CausalOptions
from edgewise.causal.problem import CausalProblem
from edgewise.causal.statistics.sample import encode
from edgewise.data.table import Column
from edgewise.data.tables import read_table

FAMILIES = [(0, [1]), (2, [0, 1]), (5, [2, 3, 4]), (4, [5, 0, 3, 2, 1])]


def sample_of(frame, runtime, design=None):
    columns = []
    for name, values in frame.items():
        if values.dtype == object:
            codes, levels = pd.factorize(values)
            columns.append(Column(str(name), "categorical", codes, tuple(levels)))
        else:
            columns.append(Column(str(name), "continuous", values.to_numpy()))
    return encode(columns, runtime, design)


def labels(codes):
    return pd.DataFrame(np.asarray(codes).T).map(str).astype(object)


def chain(rows, gaps, numbers=()):
    """Six dependent columns, and a design in which two regimes set some of them."""
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(6, rows)).cumsum(axis=0)
    frame = labels(
        [pd.qcut(x, levels, False) for x, levels in zip(latent, (2, 3, 4, 3, 5, 6), strict=True)]
    )
    for column in numbers:
        frame[column] = latent[column]
    design = Interventions(
        rng.integers(3, size=rows), (frozenset({2}), frozenset(), frozenset({2, 4}))
    )
    return frame.mask(rng.random(frame.shape) < gaps), design


def encoded(frame, runtime):
    return sample_for(read_table(frame), Design(), CausalOptions(), runtime)[0]


def fitted(frame, runtime, **options):
    sample = encoded(frame, runtime)
    return fit_dag(CausalProblem(sample, constrain(len(sample)), CausalOptions(**options)), runtime)
