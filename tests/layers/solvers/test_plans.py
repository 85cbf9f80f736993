import sys

import numpy as np

from edgewise.layers.solvers.newton.plans import _clusters


def test_without_metis_a_chain_is_still_cut_into_even_runs(monkeypatch):
    monkeypatch.setitem(sys.modules, "pymetis", None)
    chain = np.random.default_rng(0).permutation(100)
    block = _clusters(100, chain[:-1], chain[1:], 4)
    assert np.bincount(block).tolist() == [25] * 4
    assert np.count_nonzero(np.diff(block[chain])) == 3
