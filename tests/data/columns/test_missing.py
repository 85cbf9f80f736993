import numpy as np
import pandas as pd
import pytest

from edgewise.data.layers import read_layer
from edgewise.data.options import ReadOptions
from edgewise.data.tables import read_table
from tests.data.examples import contents, said

RNG = np.random.default_rng(0)
BMI = RNG.normal(26, 4, 200).round(1).tolist()
AGES = RNG.integers(18, 95, 200).tolist()


def read(cells, **options):
    return read_table(pd.DataFrame({"x": cells}), ReadOptions(**options))


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (BMI, [-999, -999]),
        (BMI, [99.9, 99.9]),
        (BMI, [-1, -1, 999, 999]),
        (AGES, [997, 997, 999, 999]),
        (RNG.lognormal(10, 1, 200).tolist(), [-9, -9]),
        ([1, 2] * 50, [7, 7, 9, 9]),
        ([1, 2, 3, 4, 5] * 20, [99, 99]),
        ([0, 1] * 50, [-9, -9]),
    ],
)
def test_repeated_far_codes_are_missing(values, codes):
    table = read(values + codes)
    assert contents(table)["x"] == contents(read(values))["x"] + [None] * len(codes)
    assert f"{codes[0]} was read as missing in x" in said(table.notes, "missing-code")
    assert None not in contents(read(values + codes, skip_checks="codes"))["x"]
    assert None not in contents(read(values + codes, not_missing=[f"x={c}" for c in codes]))["x"]


@pytest.mark.parametrize(
    "values",
    [
        [*BMI, -999],
        [*BMI, 500, 500],
        [*AGES, 99, 99],
        [-1, 0, 1] * 20,
        [-1, 1] * 20,
        [1, 3, 9] * 20,
        [7, 8, 9] * 20,
        [*range(-1, 10)] * 5,
        [*range(-9, 10)] * 5,
    ],
)
def test_real_values_are_no_codes(values):
    assert None not in contents(read(values))["x"]


def test_counts_of_many_genes_keep_their_nines():
    counts = RNG.poisson(5, (30, 60))
    counts[:2, 0] = 99
    assert read_layer("genes", counts).matrix.read(slice(0, 1))[0, 0] == 99


def test_infinities_are_missing():
    table = read([*BMI, np.inf, -np.inf])
    assert contents(table)["x"][-2:] == [None, None]
    assert "x" in said(table.notes, "infinite")


def test_a_detached_spike_at_zero_is_flagged_and_kept():
    table = read(BMI + [0] * 5)
    assert "x" in said(table.notes, "zero-spike")
    assert contents(table)["x"][-1] == 0
    assert contents(read(BMI + [0] * 5, missing="x=0"))["x"][-1] is None
    assert not read(RNG.poisson(4, 300)).notes
    assert not read(RNG.normal(size=300).clip(0).round(1)).notes


def test_rare_levels_lose_no_row_and_are_not_named():
    common = ["a", "b"] * 60
    assert contents(read([*common, "fencing"]))["x"][-1] == "fencing"
    table = read([*common, "fencing", "polo"])
    assert contents(table)["x"] == [*common, "(rare)", "(rare)"]
    assert "polo" not in str(table.notes)
    assert len(read([*common, "fencing", "polo"], skip_checks="rare").columns[0].levels) == 4
