import numpy as np
import pytest
import scipy.sparse as sp

from edgewise.layers.problem import Fit
from edgewise.layers.refitting.refit import refit
from tests.layers.studies import chain, everything, fit, layer, pairs, statistics


def test_the_refit_of_a_complete_graph_is_least_squares():
    x, y, _ = chain(300)
    x = x[:, :3].astype(float)
    refitted = refit(statistics(y, x), everything(3, 6), 1e-8)
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    effects = np.linalg.lstsq(x, y)[0]
    precision = np.linalg.inv(np.cov((y - x @ effects).T, bias=True))
    np.testing.assert_allclose(refitted.precision.toarray(), precision, atol=2e-3)
    np.testing.assert_allclose(refitted.theta.toarray(), -effects @ precision, atol=2e-3)
    assert refitted.converged


def test_the_refit_is_positive_definite_on_few_samples_of_one_factor():
    rng = np.random.default_rng(0)
    y = rng.standard_normal((20, 1)) + 0.2 * rng.standard_normal((20, 100))
    pattern = sp.random_array((100, 100), density=0.02, random_state=0)
    start = Fit(
        sp.csr_array(pattern + pattern.T + sp.eye_array(100)), sp.csc_array((0, 100)), 0, True
    )
    precision = refit(statistics(y, np.empty((20, 0))), start, 1e-4).precision.toarray()
    assert np.linalg.eigvalsh(precision)[0] > 0
    assert ((precision != 0) == (start.precision.toarray() != 0)).all()


@pytest.mark.filterwarnings("error")
def test_exact_copies_and_sums_are_joined():
    y = np.random.default_rng(0).standard_normal((200, 6))
    y[:, 1], y[:, 4] = y[:, 0], y[:, 2] + y[:, 3]
    assert pairs(fit(layer("y", y))[1]) >= {("y0", "y1"), ("y2", "y4"), ("y3", "y4")}
