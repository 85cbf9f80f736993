import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.covariance import graphical_lasso

from edgewise.data.layer import ArrayMatrix
from edgewise.layers.layer_data import LayerData
from edgewise.layers.options import LayersOptions
from edgewise.layers.selection.first_pass import fixed_penalties
from edgewise.layers.selection.path import by_extended_bic
from edgewise.layers.selection.validation import by_validation
from edgewise.messages import InputError

FREE = np.full(2, np.nan)


def chained(samples, seed=0):
    """A chain of twelve outputs, the first of which has one of twenty inputs."""
    x, y = np.split(np.random.default_rng(seed).normal(size=(32, samples)), [20])
    y[0] += x[0]
    for j in range(1, 12):
        y[j] += 0.6 * y[j - 1]
    return LayerData(ArrayMatrix(y), (ArrayMatrix(x),), np.empty((samples, 0)))


@pytest.mark.parametrize("seed", range(3))
def test_the_path_ends_on_the_true_number_of_edges(runtime, seed):
    path = by_extended_bic(chained(600, seed).pose(runtime), FREE, LayersOptions(), runtime)
    assert path.points[path.best, 2:4].tolist() == [11, 1]
    assert path.points[path.best, -1] == pytest.approx(path.points[:, -1].min())
    assert (np.diff(path.points[:, :2], axis=0) <= 0).all()


def test_a_given_penalty_stays_while_the_other_is_chosen(runtime):
    data, fixed, options = chained(200), np.array([0.2, np.nan]), LayersOptions(selection="cv")
    for path in (
        by_extended_bic(data.pose(runtime), fixed, options, runtime),
        by_validation(data, data.pose(runtime), fixed, options, runtime),
    ):
        assert set(path.points[:, 0]) == {0.2}
        assert len(set(path.points[:, 1])) > 1


def test_held_out_deviances_differ_as_those_of_scikit_learns_fits_do(runtime):
    values = chained(300).outputs.read(slice(None))
    data, options = LayerData(ArrayMatrix(values), (), np.empty((300, 0))), LayersOptions()
    points = by_validation(data, data.pose(runtime), np.array([np.nan, 1]), options, runtime).points
    held = np.random.default_rng(options.seed).permutation(300) % options.folds == 0
    centred = values - values.mean(axis=1, keepdims=True)
    test = centred[:, held].T / values[:, ~held].std(axis=1)
    covariances = (graphical_lasso(np.corrcoef(values[:, ~held]), a)[0] for a in points[:, 0])
    wanted = [-2 * multivariate_normal(cov=each).logpdf(test).mean() for each in covariances]
    assert len(wanted) > 2
    np.testing.assert_allclose(np.diff(points[:, -1]), np.diff(wanted), atol=0.03)


def test_too_few_samples_for_the_folds_are_refused(runtime):
    data = chained(8)
    with pytest.raises(InputError, match="too few for 5 folds"):
        by_validation(data, data.pose(runtime), FREE, LayersOptions(folds=5), runtime)


def test_a_penalty_belongs_to_the_layer_that_the_edges_enter():
    options = LayersOptions(alpha_within=0.3, alpha_between={"Genes": 0.5})
    given = fixed_penalties(options, ["genes", "traits"])
    np.testing.assert_array_equal([given["genes"], given["traits"]], [[0.3, 0.5], [0.3, np.nan]])
    with pytest.raises(InputError, match="go into"):
        fixed_penalties(LayersOptions(alpha_between={"snps": 0.5}), ["genes"])
