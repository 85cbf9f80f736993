import numpy as np
import pytest

from edgewise.runtime.jit import kernel
from edgewise.runtime.vectors import across, down, flushed, put, total, zeros_as


def mixed(matrix, out):
    sums = zeros_as(matrix)
    sums += 0.5 * across(matrix, 2, 3) + across(matrix, 1, 0) * down(matrix, 4, 7)
    put(out, 1, 2, flushed(sums, 0.4))
    return total(sums)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("run", [mixed, kernel(mixed)], ids=["python", "compiled"])
def test_vectors_agree_with_numpy(run, dtype):
    matrix, out = np.random.default_rng(0).normal(size=(2, 20, 21)).astype(dtype)
    sums = 0.5 * matrix[2, 3:19] + matrix[1, :16] * matrix[4:20, 7]
    wanted = out.copy()
    wanted[1, 2:18] = sums * (abs(sums) >= 0.4)
    assert run(matrix, out) == pytest.approx(sums.sum(), rel=1e-5)
    np.testing.assert_allclose(out, wanted, rtol=1e-5)
