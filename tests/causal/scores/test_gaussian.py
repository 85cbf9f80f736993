import numpy as np
import pandas as pd
import pytest

from edgewise.causal.scores.departures import departs
from edgewise.causal.scores.gaussian import Gaussian
from edgewise.causal.thresholds import CausalThresholds
from tests.causal.oracle import score
from tests.causal.samples import FAMILIES, chain, sample_of


@pytest.mark.parametrize("set_some", [False, True])
def test_mixed_scores_are_the_bic_of_least_squares(runtime, set_some):
    frame, design = chain(1500, 0, numbers=(1, 2, 3))
    design = design if set_some else None
    model = Gaussian(sample_of(frame, runtime, design), CausalThresholds(), runtime)
    for child, parents in FAMILIES:
        data = frame[~design.rows_set(child)] if design else frame
        x, y = (
            pd.get_dummies(data[c], drop_first=True).to_numpy(float) for c in (parents, [child])
        )
        x, y = x - x.mean(axis=0), y - y.mean(axis=0)
        left = y - x @ np.linalg.lstsq(x, y)[0]
        gain = len(y) / 2 * (np.linalg.slogdet(y.T @ y)[1] - np.linalg.slogdet(left.T @ left)[1])
        gain -= x.shape[1] * y.shape[1] * np.log(len(y)) / 2
        assert score(model, child, parents) == pytest.approx(gain, abs=1e-4)


DEPARTURES = {
    "none": lambda x: x[0] + x[1] + x[2],
    "a bend": lambda x: x[0] + x[1] + 0.2 * x[0] ** 2 + x[2],
    "a bend without an edge": lambda x: x[0] + x[1] + 0.25 * x[9] ** 2 + x[2],
    "a product": lambda x: x[0] + x[1] + 0.25 * x[7] * x[9] + x[2],
    "a spread": lambda x: x[0] + x[1] + np.exp(0.2 * x[9]) * x[2],
    "skewed noise": lambda x: x[0] + x[1] + np.abs(x[2]),
}


@pytest.mark.parametrize("departure", DEPARTURES)
def test_only_linear_gaussian_data_show_no_departure(runtime, departure):
    for seed in range(3):
        values = np.random.default_rng(seed).normal(size=(20, 2000))
        values[2] = DEPARTURES[departure](values)
        parents = np.full((20, 2), -1)
        parents[2] = 0, 1
        model = Gaussian(sample_of(pd.DataFrame(values.T), runtime), CausalThresholds(), runtime)
        assert departs(model, parents, np.zeros(len(parents), bool)) == (departure != "none")
