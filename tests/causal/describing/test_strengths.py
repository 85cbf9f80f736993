from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.stats.contingency import association

from tests.causal.studies import learned, linear

approx = partial(pytest.approx, abs=1e-6)
to_four_digits = partial(pytest.approx, abs=6e-5)  # as the regressions give them


def test_the_weight_is_the_partial_correlation_given_the_other_causes():
    frame = linear({"a>c": 0.7, "b>c": -0.4})
    precision = np.linalg.inv(frame[["a", "b", "c"]].cov())
    expected = -precision[:2, 2] / np.sqrt(precision.diagonal()[:2] * precision[2, 2])
    edges = learned(frame).edges
    assert edges["weight"].to_numpy() == approx(expected)
    assert edges["strength"].to_numpy() == approx(np.abs(expected))


@pytest.mark.parametrize("cut", [-0.5, 0.5])
@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("labels", [(0, 1), ("no", "Yes"), ("low", "high"), ("non-user", "user")])
def test_a_sign_follows_the_meaning_of_two_levels(labels, mixed, cut):
    frame = linear({"a>b": -0.8})
    numbers = frame.assign(a=frame["a"] > cut, b=frame["b"] if mixed else frame["b"] > 0) * 1
    (edge,) = learned(numbers.assign(a=np.array(labels)[numbers["a"]])).edges.itertuples()
    assert edge.weight == (to_four_digits if mixed else approx)(numbers.corr().iloc[0, 1])


def test_levels_without_an_order_have_a_strength_and_no_sign():
    frame = linear({"a>b": 0.8})
    groups = frame.apply(lambda column: pd.cut(column, [-9, -0.5, 0.5, 9], labels=list("qrs")))
    (edge,) = learned(groups).edges.itertuples()
    assert np.isnan(edge.weight)
    assert edge.strength == approx(association(pd.crosstab(groups["a"], groups["b"])))
    (edge,) = learned(frame.assign(a=groups["a"])).edges.itertuples()
    means = frame["b"].groupby(groups["a"], observed=True).transform("mean")
    assert edge.strength == to_four_digits(means.std() / frame["b"].std())
