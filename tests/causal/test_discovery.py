import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edgewise as ew
from edgewise.simulate.networks import random_network


def edges(frame, **options):
    found = ew.learn_causal(frame, **options).edges
    return set(found[["source", "target", "kind"]].itertuples(index=False, name=None))


def disguised(frame, rng):
    """The same table with other units and labels, and its rows and columns shuffled."""
    columns = {}
    for name in rng.permutation(frame.columns):
        column = frame[name]
        if isinstance(column.dtype, pd.CategoricalDtype):
            labels = [f"level {k}" for k in rng.permutation(len(column.cat.categories))]
            columns[name] = column.cat.rename_categories(labels).astype(object)
        else:
            columns[name] = column * 10 ** rng.uniform(-3, 3) + rng.normal()
    return pd.DataFrame(columns).iloc[rng.permutation(len(frame))].reset_index(drop=True)


@settings(max_examples=24)
@given(
    st.sampled_from(["gaussian", "nongaussian", "categorical", "mixed"]),
    st.sampled_from([60, 400]),
    st.sampled_from([0, 0.1]),
    st.integers(0, 10**6),
)
def test_the_answer_is_the_same_every_time(kind, rows, gaps, seed):
    """Few rows and a dense graph leave many near ties, which is where answers would differ."""
    rng = np.random.default_rng(seed)
    frame = random_network(kind, 25, rows, degree=5, seed=seed).data
    frame = frame.mask(rng.random(frame.shape) < gaps)
    assert edges(disguised(frame, rng), threads=3) == edges(frame, threads=1)


@pytest.mark.parametrize(("name", "most"), [("alarm", 6), ("gauss100", 6), ("mixed60", 3)])
def test_known_networks(problems, name, most):
    frame, truth = problems("causal", "generate").sample(name)
    assert problems("causal", "judge").judge(truth, edges(frame))["shd"] <= most


def test_one_variable_has_no_edges():
    assert not edges(pd.DataFrame({"x": np.random.default_rng(0).normal(size=50)}))
