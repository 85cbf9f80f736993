from itertools import permutations

import numpy as np
import pytest

from edgewise.graphs.adjustment import adjustment_despite_hidden, may_affect
from edgewise.graphs.pag import Pag
from tests.causal.directing.test_hidden import oracle_pag
from tests.graphs.truths import linear_model, random_dag, slope


def test_an_adjustment_despite_hidden_causes_gives_the_true_effect():
    measured = 0
    for seed in range(60):
        dag = random_dag(seed, 10)
        _, totals, covariance = linear_model(dag, seed)
        pag = oracle_pag(dag, 8)
        for x, y in permutations(range(8), 2):
            if y not in may_affect(pag, x):
                assert np.isclose(totals[x, y], 0)
            elif (given := adjustment_despite_hidden(pag, x, y)) is not None:
                measured += 1
                assert slope(covariance, x, y, given) == pytest.approx(totals[x, y], abs=1e-9)
    assert measured > 50


def test_an_arrow_that_could_hide_a_common_cause_is_not_measured():
    pag = Pag(3)
    pag.put(1, 2, "directed")
    assert adjustment_despite_hidden(pag, 1, 2) is None
    pag.put(0, 1, "partial")
    assert adjustment_despite_hidden(pag, 1, 2) == {0}
