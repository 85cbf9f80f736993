import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from edgewise.causal.scores.dirichlet import Dirichlet
from edgewise.causal.scores.regression.model import RegressionModel
from edgewise.causal.scores.score import Score
from edgewise.causal.scores.sloped import SlopedTable
from edgewise.causal.thresholds import CausalThresholds
from tests.causal.samples import encoded, fitted

ROWS = 4000


def added_by_x(runtime, frame):
    """To y given a, b and c."""
    model = RegressionModel(encoded(frame[list("abcxy")], runtime), CausalThresholds(), runtime)
    score = Score(model, (Dirichlet, SlopedTable))
    assert score.owner(4, np.arange(4)).name == "table with slopes"
    return np.diff(score.of(np.array([4, 4]), np.array([[0, 1, 2, -1], [0, 1, 2, 3]])))[0]


def parity(seed):
    """Three causes that act only together, which no product of two can hold."""
    rng = np.random.default_rng(seed)
    causes = rng.random((3, ROWS)) < 0.5
    return pd.DataFrame(causes.T, columns=list("abc")), causes.sum(axis=0) % 2 * 3 - 1.5, rng


@pytest.mark.parametrize("seed", range(3))
def test_a_number_adds_what_it_does_in_a_logit_with_an_intercept_per_cell(runtime, seed):
    frame, log_odds, rng = parity(seed)
    cells = pd.get_dummies(frame.to_numpy() @ [1, 2, 4], dtype=float).to_numpy()
    frame["x"] = rng.normal(size=ROWS)
    frame["y"] = rng.random(ROWS) < expit(log_odds + 0.5 * frame["x"])
    without, with_x = (
        sm.Logit(frame["y"], terms).fit(disp=0).llf for terms in (cells, np.c_[cells, frame["x"]])
    )
    wanted = with_x - without - np.log(ROWS) / 2
    assert added_by_x(runtime, frame) == pytest.approx(wanted, rel=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_a_number_earns_nothing_by_standing_in_for_an_interaction(runtime, seed):
    frame, log_odds, rng = parity(seed)
    frame["x"] = log_odds + rng.normal(size=ROWS)
    frame["y"] = rng.random(ROWS) < expit(log_odds)
    assert added_by_x(runtime, frame) < 0


@pytest.mark.parametrize("missing", [0, 0.05])
def test_noise_does_not_join_a_network_of_tables(runtime, missing):
    frame, log_odds, rng = parity(0)
    frame["d"] = rng.random(ROWS) < expit(log_odds)
    frame["e"] = rng.choice(list("pqrstu"), ROWS)
    frame["f"] = frame["e"].where(rng.random(ROWS) < 0.8, rng.choice(list("pqrstu"), ROWS))
    frame["g"] = rng.random(ROWS) < expit(3 * (frame["a"] ^ frame["b"] ^ (frame["e"] < "s")) - 1.5)
    frame[["x", "y", "z"]] = rng.normal(size=(ROWS, 3))
    fit = fitted(frame.mask(rng.random(frame.shape) < missing), runtime)
    assert fit.graph.adjacent(4, 5)
    assert not any(fit.graph.neighbours(node) for node in (7, 8, 9))


def test_a_needless_parent_gains_nothing_by_making_a_family_too_large(runtime):
    """A probit would hold these additive effects far better than a table does."""
    rng = np.random.default_rng(0)
    codes = rng.integers([[30], [14], [45]], size=(3, ROWS))
    frame = pd.DataFrame(codes.T, columns=list("abc")).map(lambda code: chr(192 + code) * 2)
    hidden = rng.normal(size=30)[codes[0]] + rng.normal(size=14)[codes[1]] + rng.normal(size=ROWS)
    frame["n"], frame["x"] = rng.normal(size=(2, ROWS))
    frame["y"] = pd.qcut(hidden + frame["x"], 11, labels=False)
    model = RegressionModel(encoded(frame, runtime), CausalThresholds(), runtime)
    families = np.array([[0, -1, -1], [0, 3, -1], [0, 4, -1], [0, 1, -1], [0, 1, 2]])
    scores = Score(model, (Dirichlet, SlopedTable)).of(np.full(5, 5), families)
    assert scores[1] < scores[0] < scores[2] - 100
    assert scores[4] < scores[3]
