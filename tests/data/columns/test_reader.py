import numpy as np
import pandas as pd
import pytest

from edgewise.data.options import ReadOptions
from edgewise.data.tables import read_table
from edgewise.messages import InputError
from tests.data.examples import cohort, contents, said

ROWS = 120
RNG = np.random.default_rng(3)


def read(cells, name="x", keep=(), **options):
    """The cohort with one more column, whose cells are repeated and shuffled to fill it."""
    cells = np.random.default_rng(5).permutation(np.resize(np.array(cells, dtype=object), ROWS))
    return read_table(cohort().assign(**{name: cells}), ReadOptions(**options), keep=keep)


def column(table, name="x"):
    return next(column for column in table.columns if column.name == name)


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        ([10, 2, 1, 0.5, None], ("0.5", "1", "2", "10")),
        (["1", "1.0", "2", " 2"], ("1", "2")),
        ([0.3, 0.1 + 0.2, 1], ("0.3", "1")),
        ([True, False], ("False", "True")),
        (["yes", "yes", "yes ", "YES", "no", "no", "n o", "No."], ("no", "yes")),
        (["None", "mild", "NA", "", "?"], ("mild", "None")),
        (["None", "1", "2"], ("1", "2")),
        (["+", "-", "++"], ("+", "++", "-")),
        (["present", "null"], ("null", "present")),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
        (["1_0", "2_0"], ("1_0", "2_0")),
    ],
)
def test_levels(cells, levels):
    assert (column(read(cells)).kind, column(read(cells)).levels) == ("categorical", levels)


def test_more_than_five_numbers_are_a_measurement():
    assert column(read(range(6))).kind == "continuous"
    assert column(read(range(6), max_levels=6)).kind == "categorical"
    assert column(read(range(9), categorical="X")).levels == tuple("012345678")
    assert column(read([0, 1], continuous="x")).kind == "continuous"
    assert column(read(range(8), "site_id"), "site_id").kind == "categorical"


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("x", range(1001, 1001 + ROWS), "identifier"),
        ("patient_id", RNG.integers(1, 10**6, ROWS), "identifier"),
        ("subject", RNG.choice(10**6, ROWS, replace=False), "identifier"),
        ("x", [f"P{k}" for k in range(ROWS)], "identifier"),
        ("x", [f"seen at desk {k}" for k in range(ROWS)], "text"),
        ("x", ["late again", "was ill", "no show", *[""] * (ROWS - 3)], "text"),
        ("x", [f"town{k}" for k in range(40)], "many levels"),
        ("x", ["2020-01-31", "2021-02-01"], "date"),
        ("x", ["31.01.2020", "1/2/21", "3 Feb 2021"], "date"),
        ("x", pd.date_range("2020", periods=9), "date"),
        ("visit_date", range(44000, 44030), "date"),
        ("x", [3.5, None], "constant"),
        ("x", ["a", "A "], "constant"),
        ("x", [None, "NA"], "empty"),
    ],
)
def test_columns_that_are_no_variables(name, cells, reason):
    table = read(list(cells), name)
    assert table.left_out == {name: reason}
    assert [note.variables for note in table.notes if "Left out" in note.message] == [(name,)]
    with pytest.raises(InputError, match=f"{name} is needed.*{reason}"):
        read(list(cells), name, keep=[name])


def test_ranks_and_distinct_whole_numbers_are_measurements():
    assert len(read_table(pd.DataFrame(RNG.random((50, 4))).rank()).columns) == 4
    assert "lipid" in read(RNG.choice(10**6, ROWS, replace=False), "lipid").names


def test_a_long_table_is_typed_like_a_short_one():
    rows = 30_000
    frame = pd.DataFrame(
        {
            "key": [f"P{k}" for k in range(rows)],
            "day": np.datetime64("2000-01-01") + RNG.integers(0, 900, rows),
            "typed": RNG.random(rows).round(5).astype(str),
            "word": RNG.choice([f"w{k}" for k in range(150)], rows),
        }
    )
    table = read_table(frame)
    assert table.left_out == {"key": "identifier", "day": "date"}
    assert [len(column.levels) for column in table.columns] == [0, 150]
    with pytest.raises(InputError, match="30,000 levels"):
        read_table(frame, ReadOptions(categorical="key"))


def test_a_stray_word_is_an_error_that_can_be_overruled():
    cells = [*RNG.random(ROWS - 1), "clot"]
    with pytest.raises(InputError, match=r"column x, row \d+: 'clot'"):
        read(cells)
    assert contents(read(cells, missing="x=clot"))["x"].count(None) == 1
    assert "x" not in read(cells, ignore="x").names


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y %H:%M", "%d %b %Y"])
def test_dates_give_the_order_in_time(spelling):
    days = RNG.permutation(ROWS)
    dates = pd.Timestamp("2020-11-20") + pd.to_timedelta(days, "D")
    table = read_table(cohort().assign(seen=dates.strftime(spelling), born=dates), dates=True)
    for times in (table.dates["seen"], table.dates["born"]):
        np.testing.assert_array_equal(np.argsort(times), np.argsort(days))


def test_dates_that_could_be_read_both_ways_give_no_order():
    frame = cohort().assign(seen=["01/02/2020", "03/01/2020"] * 60)
    assert read_table(frame, dates=True).dates == {"seen": None}


def test_durations_are_days():
    table = read_table(cohort().assign(stay=pd.to_timedelta(np.arange(ROWS) * 12, "h")))
    assert contents(table)["stay"][:3] == [0, 0.5, 1]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"{k / 10} {'kg' if k % 2 else 'lb'}" for k in range(30)], "is not a number"),
        (1e300 * RNG.random(30), "Rescale"),
        (1e-300 * RNG.random(30), "Rescale"),
    ],
)
def test_measurements_that_cannot_be_used(cells, message):
    with pytest.raises(InputError, match=message):
        read(cells)


def test_a_mark_can_be_a_level():
    assert column(read(["NA", "EU", "AS"], not_missing="NA")).levels == ("AS", "EU", "NA")


def test_an_order_can_be_declared():
    cells = ["high", "Low", "mid"]
    ordered = read(cells, ordinal={"x": ["low", "mid", "high", "extreme"]})
    assert (column(ordered).kind, column(ordered).levels) == ("ordinal", ("Low", "mid", "high"))
    assert contents(ordered) == contents(read(cells))
    assert column(read([3, 10, 1], ordinal=["x"])).levels == ("1", "3", "10")
    with pytest.raises(InputError, match="lacks the levels 'mid'"):
        read(cells, ordinal={"x": ["low", "high"]})
    with pytest.raises(InputError, match="lowest to highest"):
        read(["red", "green", "blue"], ordinal=["x"])


def test_design_columns_are_plain_categories():
    frame = cohort().assign(INT=np.resize([0, 2, 10, 4, 7, 99], ROWS), arm=["age", ""] * 60)
    table = read_table(frame, design=["int", "arm"])
    assert table.design["INT"].levels == ("0", "2", "4", "7", "10", "99")
    assert table.design["arm"].values[:2].tolist() == [0, -1]
    assert table.names == sorted(cohort())


def test_settings_are_checked():
    with pytest.raises(InputError, match="Did you mean 'income'"):
        read([1, 2], categorical="incme")
    for wrong in ({"skip_checks": "all"}, {"decimal": ";"}, {"ignore": "a", "continuous": "a"}):
        with pytest.raises(InputError):
            ReadOptions(**wrong)


def test_few_rows_get_a_caution():
    assert "only 20 rows" in said(read_table(cohort(20)).notes, "few-rows")
