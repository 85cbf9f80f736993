import numpy as np
import pandas as pd
import pytest

from edgewise.data.options import ReadOptions
from edgewise.data.tables import read_table
from edgewise.messages import InputError
from tests.data.examples import cohort, column, contents, said

RNG = np.random.default_rng(0)
ROWS = 120


def read(cells, name="x", **options):
    cells = np.random.default_rng(5).permutation(np.resize(np.array(cells, dtype=object), ROWS))
    return read_table(cohort().assign(**{name: cells}), ReadOptions(**options))


@pytest.mark.parametrize(
    "scale",
    [
        "Strongly disagree|Disagree|Neither agree nor disagree|Agree|Strongly agree",
        "DISAGREE STRONGLY|DISAGREE|DISAGREE SLIGHTLY|AGREE SLIGHTLY|AGREE|AGREE STRONGLY",
        "very dissatisfied|somewhat dissatisfied|neutral|somewhat satisfied|very satisfied",
        "Extremely unlikely|Unlikely|Likely|Extremely likely",
        "Not at all important|Slightly important|Moderately important|Very important",
        "Not too happy|Pretty happy|Very happy",
        "Much worse|Worse|About the same|Better|Much better",
        "Never|Rarely|Sometimes|Often|Always",
        "Not at all|Several days|More than half the days|Nearly every day",
        "Never|Monthly|Weekly|Daily",
        "Poor|Fair|Good|Very good|Excellent",
        "None|Mild|Moderate|Severe",
        "low|medium|high",
        "1 - Poor|2 - Fair|3 - Good",
        "Stage I|Stage II|Stage III|Stage IV",
        "Under 18|18-24|25-34|35–64|65+",
        "<5|5-9|10-99|100 or more",
        "Less than $10,000|$10,000 to $49,999|$50,000 or more",
        "(0, 5]|(5, 10]|(10, 100]",
        "1|2|3+",
    ],
)
def test_scales_are_read_in_their_natural_order(scale):
    found = column(read([*scale.split("|"), "Don't know"]), "x")
    assert (found.kind, found.levels) == ("ordinal", tuple(scale.split("|")))
    assert column(read(scale.split("|"), categorical="x"), "x").kind == "categorical"


@pytest.mark.parametrize(
    "levels",
    [
        "red|green|blue",
        "agree|disagree",
        "Never|Former|Current",
        "low|high|other",
        "1 White|2 Black|3 Asian",
        "6-11 months|1-2 years|3-5 years",
        "arm 1|arm 2|arm 3",
    ],
)
def test_other_words_have_no_order(levels):
    assert column(read(levels.split("|")), "x").kind == "categorical"


def test_numbers_with_worded_ends_are_numbers():
    found = column(read(["1 - Not at all", "2", "3", "4", "5 - Very much"]), "x")
    assert (found.levels, found.numbered) == (tuple("12345"), True)


@pytest.mark.parametrize(
    ("text", "limit"),
    [("<0.5", 0.5), ("< 0.5", 0.5), ("≤0.5", 0.5), ("<=0,5", 0.5), ("<LOD", 1), ("BLQ", 1),
     (">89", 89), ("90+", 90), ("90 or older", 90)],
)  # fmt: skip
def test_a_value_beyond_a_limit_is_a_heap_at_it(text, limit):
    values = list(range(1, 40))
    table = read([*values, text])
    assert contents(table) == contents(read([*values, limit]))
    assert "x" in said(table.notes, "limit")


@pytest.mark.parametrize("name", ["icd9_code", "ICD9", "diagnosis", "zip", "seq_batch", "plate"])
def test_codes_are_no_amounts(name):
    codes = [250, 272.4, 311, 401.9, 428, 486, 530.81, 599]
    for some in (codes, codes[:3]):
        found = column(read(some, name), name)
        assert (found.kind, found.numbered) == ("categorical", False)
    assert column(read(codes, name, continuous=name), name).kind == "continuous"


@pytest.mark.parametrize("name", ["age_at_diagnosis", "diagnoses", "run", "days_in_hospital"])
def test_amounts_that_only_mention_a_code(name):
    assert column(read(range(20, 32), name), name).kind == "continuous"


def test_only_plain_numbers_may_be_ordered():
    assert column(read([1, 2, 3]), "x").numbered
    assert not column(read([1, 2, 3], categorical="x"), "x").numbered
    assert not column(read(range(1, 9), "run"), "run").numbered


@pytest.mark.parametrize("tick", [1, "x", "Yes", "Checked", "✓", True, "Apples"])
def test_a_tick_or_a_blank(tick):
    assert contents(read([tick, None, None])) == contents(read([1, 0, 0]))


@pytest.mark.parametrize(
    ("options", "joiner", "separator"),
    [
        ("1234", ",", ","),
        ("1234", ",", ";"),
        ("1234", ";", ","),
        ("1234", " ", ","),
        (["tea", "oat milk", "ale"], ", ", ","),
    ],
)
def test_listed_options_get_a_column_each(tmp_path, options, joiner, separator):
    ticks = pd.DataFrame(RNG.random((ROWS, len(options))) < 0.4, columns=list(options))
    lists = [joiner.join(ticks.columns[row]) for row in ticks.to_numpy()]
    cohort().assign(has=lists).to_csv(tmp_path / "t.csv", index=False, sep=separator)
    clean = cohort().join(ticks.astype(int).add_prefix("has="))
    assert contents(read_table(tmp_path / "t.csv")) == contents(read_table(clean))


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "1,5", "2", "2,5", "3", "3,5", "4", "4,5", "5"],
        [f"{k / 10:g}".replace(".", ",") for k in range(10, 60)],
        ["0,25", "0,5", "0,75", "1", "1,25", "1,5"],
        ["Yes, daily", "Yes, weekly", "No"],
        ["Leeds, UK", "York, UK", "Lyon, France"],
    ],
)
def test_other_commas_list_no_options(cells):
    assert "x" in read(cells).names


MONTHS = pd.period_range("1995-11", periods=ROWS, freq="M")
QUARTERS = pd.period_range("1985Q3", periods=ROWS, freq="Q")


@pytest.mark.parametrize(
    "clock",
    [
        {"year": range(1900, 1900 + ROWS)},
        {"Jahrgang": range(1900, 1900 + ROWS)},
        {"t": range(ROWS)},
        *(
            {"when": MONTHS.strftime(form)}
            for form in ("%Y-%m", "%b %Y", "%b-%y", "%YM%m", "%m/%Y")
        ),
        *({"when": QUARTERS.strftime(form)} for form in ("%YQ%q", "Q%q %Y", "%Y-Q%q")),
        {"month": MONTHS.strftime("%Y%m").astype(int)},
        {"time": QUARTERS.year + (QUARTERS.quarter - 1) / 4},
        {"Year": MONTHS.year, "Month": MONTHS.month},
        {"month": MONTHS.strftime("%B"), "year": MONTHS.year},
        {"year": QUARTERS.year, "quarter": QUARTERS.strftime("Q%q")},
    ],
)
def test_years_months_and_quarters_are_the_time_of_a_series(clock):
    table = read_table(cohort().assign(**clock).iloc[::-1], dates=True)
    (times,) = table.dates.values()
    assert (np.diff(times) < 0).all()
    assert table.names == sorted(cohort())


def test_a_season_or_a_measured_time_is_no_clock():
    frame = cohort().assign(month=MONTHS.month, time=RNG.lognormal(size=ROWS))
    table = read_table(frame, dates=True)
    assert not table.dates
    assert {"month", "time"} < set(table.names)


def test_years_are_a_clock_within_each_series():
    frame = cohort().assign(year=np.tile(np.arange(2020, 1990, -1), 4), firm=np.arange(ROWS) // 30)
    assert list(read_table(frame, design=["firm"], dates=True).dates) == ["year"]


@pytest.mark.parametrize("half", [None, np.tril, np.triu])
@pytest.mark.parametrize("measure", ["corr", "cov"])
def test_correlations_in_place_of_rows_are_refused(tmp_path, measure, half):
    square = getattr(pd.DataFrame(RNG.random((50, 14))).add_prefix("v"), measure)().round(4)
    square = square.where(half(np.ones((14, 14), bool))) if half else square
    square.to_csv(tmp_path / "t.csv")
    for source in (square, tmp_path / "t.csv"):
        with pytest.raises(InputError, match="correlation or covariance matrix"):
            read_table(source)


@pytest.mark.parametrize("form", ["({})", "{}-"])
def test_an_accountants_negatives(form):
    values = cohort().change.tolist()
    assert contents(read([form.format(-x) if x < 0 else x for x in values])) == contents(
        read(values)
    )


def test_irregular_numbers_under_any_name_are_levels():
    frame = pd.DataFrame({"why": RNG.choice([250, 272.4, 311, 401.9, 428, 486, 530.81], 400)})
    frame["dose"] = RNG.choice([0, 25, 50, 100, 200, 400, 800], 400)
    assert [each.kind for each in read_table(frame).columns] == ["continuous", "categorical"]


def test_a_row_without_a_tick_counts(tmp_path):
    ticks = pd.DataFrame(RNG.choice(["x", ""], (ROWS, 2)), columns=["tea", "ale"])
    ticks.iloc[[0, -1]] = "x"
    ticks.to_csv(tmp_path / "t.csv", index=False)
    assert contents(read_table(tmp_path / "t.csv")) == contents(read_table((ticks == "x") * 1))


def test_statas_quarters_are_dates(tmp_path):
    frame = cohort().assign(qtr=QUARTERS.to_timestamp()[::-1]).drop(columns="sport")
    frame.to_stata(tmp_path / "t.dta", write_index=False, convert_dates={"qtr": "tq"})
    assert (np.diff(read_table(tmp_path / "t.dta", dates=True).dates["qtr"]) < 0).all()
