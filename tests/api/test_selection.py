import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_regression
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import edgewise as ew
from edgewise.simulate.networks import lucas

NEIGHBOURS = {"Smoking", "Genetics", "Coughing", "Fatigue"}


@pytest.mark.parametrize("features", ["continuous", "categorical", "gappy"])
@pytest.mark.parametrize("outcome", ["continuous", "binary"])
def test_rlvq_ranks_planted_features_first(features, outcome):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_normal((2000, 60))).add_prefix("x")
    y = frame.x7 - frame.x21 + frame.x40 + rng.standard_normal(2000)
    if features == "categorical":
        frame = frame.apply(pd.qcut, q=3, labels=["low", "mid", "high"]).astype(str)
    if features == "gappy":
        frame = frame.mask(rng.random(frame.shape) < 0.1)
    found = ew.relevances(frame.assign(y=y > 1 if outcome == "binary" else y), "y")
    assert set(found.index[:3]) == {"x7", "x21", "x40"}
    assert (len(found), found.sum()) == (60, pytest.approx(1))
    assert (found >= 0).all()


@pytest.mark.parametrize("screen", ["association", "rlvq"])
def test_lucas_from_its_file(screen, shared):
    path = shared / "data/lucas0/data.csv"
    assert set(ew.parents_and_children(path, "lung_cancer", screen=screen)) == NEIGHBOURS
    assert set(ew.markov_blanket(path, "Lung_cancer", screen=screen)) == {*NEIGHBOURS, "Allergy"}


def test_a_variable_that_stands_alone_has_an_empty_blanket():
    assert ew.markov_blanket(lucas().data, "Born_an_Even_Day", alpha=0.01) == []


def test_a_copy_of_the_target_is_selected():
    data = lucas().data
    assert "Copy" in ew.markov_blanket(data.assign(Copy=data.Smoking), "Smoking")


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"target": "Smokng"}, "Smoking"), ({"alpha": 2}, "alpha"), ({"screen": "x"}, "screen")],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ew.InputError, match=message):
        ew.markov_blanket(lucas().data, **{"target": "Smoking", **settings})


def test_the_selector_keeps_scikit_learns_conventions():
    check_estimator(ew.MarkovBlanketSelector(threads=1), on_skip=None)


def test_the_selector_in_a_pipeline_matches_rows_by_position():
    data = lucas(5000).data.sample(frac=1, random_state=0)
    X, y = data.drop(columns="Lung_cancer"), data.Lung_cancer.reset_index(drop=True)
    pipeline = make_pipeline(ew.MarkovBlanketSelector(), LogisticRegression()).fit(X, y)
    assert set(pipeline[0].get_feature_names_out()) == {*NEIGHBOURS, "Allergy"}
    assert (
        set(ew.MarkovBlanketSelector(spouses=False).fit(X, y).get_feature_names_out()) == NEIGHBOURS
    )


def test_the_selector_finds_faint_parents_and_the_parts_of_a_sum():
    X, y, slopes = make_regression(300, 100, n_informative=10, noise=1, coef=True, random_state=1)
    assert ew.MarkovBlanketSelector().fit(X, y).support_[slopes != 0].all()
    assert ew.MarkovBlanketSelector().fit(X, X[:, 0] + X[:, 3]).support_[[0, 3]].all()


def test_one_hot_features_are_selected_under_their_own_names():
    rng = np.random.default_rng(0)
    features = pd.get_dummies(pd.DataFrame({"area": rng.choice(list("abc"), 500)}), dtype=int)
    outcome = 3 * features["area_b"] + rng.normal(size=500)
    assert "area_b" in ew.markov_blanket(features.assign(y=outcome), "y")
