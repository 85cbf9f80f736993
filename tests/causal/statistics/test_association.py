import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from edgewise.causal.statistics.association import marginal, new_screen, strongest
from edgewise.causal.statistics.counts import new_tally, tabulate
from edgewise.causal.statistics.moments import covariance, new_block
from tests.causal.samples import chain, sample_of


def test_tables_and_covariances_leave_out_gaps_and_set_rows(runtime):
    frame, design = chain(700, 0.1, numbers=(1,))
    sample = sample_of(frame, runtime, design)
    kept = ~design.rows_set(2)[sample.table_rows] & (sample.codes[:3] >= 0).all(axis=0)
    moments = sample.moments(runtime)
    block = new_block(moments)
    assert covariance(moments, np.arange(3), 3, 2, block) == (5, kept.sum())
    expected = np.cov(moments.values[:5, kept], bias=True)
    assert np.allclose(np.tril(block.matrix[:5, :5]), np.tril(expected))
    tally = new_tally(sample.counts)
    kept = ~design.rows_set(2)[sample.table_rows] & (sample.codes[[0, 2]] >= 0).all(axis=0)
    assert tabulate(sample.counts, np.array([0, 2]), 2, 2, tally) == 8
    assert (tally.table[:8] == np.bincount(4 * sample.codes[0, kept] + sample.codes[2, kept])).all()


def test_marginal_association_is_pearsons_chi_square(runtime):
    frame, _ = chain(700, 0)
    found = marginal(sample_of(frame, runtime), runtime, [1])[0]
    for other in (0, 2, 5):
        test = chi2_contingency(pd.crosstab(frame[1], frame[other]), correction=False)
        deviate = np.sqrt(2 * test.statistic) - np.sqrt(2 * test.dof - 1)
        assert found[other] == pytest.approx(deviate, abs=1e-3)


def test_the_screen_finds_a_parent_whose_two_paths_cancel(runtime):
    values = np.random.default_rng(0).normal(size=(40, 1000))
    values[1] += values[2]
    values[0] += values[1] - values[2]
    screen = new_screen(sample_of(pd.DataFrame(values.T), runtime), runtime)
    top, deviates = strongest(screen, np.array([0, 0]), np.array([[-1], [1]]), 2, runtime)
    assert top[:, 0].tolist() == [1, 2]
    assert deviates[0, 1] < 4
