import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise.data.options import ReadOptions
from edgewise.data.tables import read_table
from tests.data.examples import cohort, column, contents, said, spoilt, survey

RNG = np.random.default_rng(0)
ROWS = 400


def assert_reads_as(dirty, clean, **options):
    table = read_table(pd.DataFrame(dirty), ReadOptions(**options))
    assert contents(table) == contents(read_table(pd.DataFrame(clean)))
    return table


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (RNG.integers(1, 6, ROWS), [7, 9]),
        (RNG.integers(1, 6, ROWS), [8, 9]),
        (RNG.integers(1, 6, ROWS), [8]),
        (RNG.integers(1, 6, ROWS), [9]),
        (RNG.integers(1, 8, ROWS), [9]),
        (RNG.integers(1, 5, ROWS), [6, 7, 8, 9]),
        (RNG.integers(0, 4, ROWS), [7, 9]),
        (RNG.integers(0, 11, ROWS), [66, 77, 88, 99]),
        (RNG.integers(1, 61, ROWS), [77, 99]),
        (RNG.integers(18, 90, ROWS), [98, 99]),
        (RNG.normal(170, 9, ROWS).round(1), [995, 996, 999]),
        (RNG.uniform(15, 60, ROWS).round(1), [88, 99]),
        (RNG.integers(0, 600, ROWS), [777, 999]),
        (RNG.integers(1, 6, ROWS), [-1]),
        (RNG.integers(1, 3, ROWS), [-1, -2]),
        (RNG.integers(0, 11, ROWS), [-1, -3]),
        (RNG.integers(0, 11, ROWS), [-1, -8, -9]),
        (RNG.integers(0, 2, ROWS), [-1, -3]),
        (RNG.integers(0, 70, ROWS), [-121, -818]),
        (RNG.integers(0, 70, ROWS), [-10, -3, -1]),
        (RNG.lognormal(0, 1, ROWS).round(2), [-2, -5]),
        (RNG.integers(1, 6, ROWS), [-4, 9]),
    ],
)
def test_codes_that_stand_apart_are_missing(values, codes):
    dirty, clean = spoilt(values, codes, share=0.12)
    table = assert_reads_as({"x": dirty}, {"x": clean})
    assert all(f"{code} was read" in said(table.notes, "missing-code") for code in codes)


@pytest.mark.parametrize(
    "values",
    [
        [3, 4, 5, 6, 8],
        [1, 2, 4, 8],
        [1, 2, 3, 4, 6, 8],
        [0, 1, 2, 3, 4, 5, 7],
        [-3, -1, 1, 3],
        [-2, -1, 1, 2],
        [-20, -10, 0, 10, 20, 30, 40],
        [-90, 0, 45, 90],
        [5, 10, 15, 20, 25, 30, 55],
        [9, 19, 29, 49, 99],
        range(85, 100),
        range(-2, 30),
    ],
)
def test_designs_and_scales_keep_every_value(values):
    assert None not in contents(read_table(pd.DataFrame({"x": RNG.choice(values, ROWS)})))["x"]


@given(st.integers(0, 10**6), st.sampled_from([40, 300, 3000]))
def test_honest_counts_and_measurements_lose_nothing(seed, rows):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "count": rng.poisson(rng.uniform(1, 4), rows),
            "skewed": rng.negative_binomial(1, rng.uniform(0.05, 0.5), rows),
            "frost": rng.normal(rng.uniform(3, 15), 5, rows).round(),
            "age": rng.normal(65, 10, rows).round(),
        }
    )
    assert not said(read_table(frame).notes, "missing-code")


def test_codes_of_one_column_are_evidence_for_the_others():
    clean = survey().astype(float).assign(days=RNG.integers(0, 11, ROWS), age=np.arange(ROWS) % 90)
    dirty = clean.copy()
    dirty["q1"], clean["q1"] = spoilt(clean.q1, [-1, 7, 9, 77])
    for name, rows, code in (("q2", [3], 7), ("days", [5, 6], -1), ("age", range(100, 140), 77)):
        dirty.loc[rows, name], clean.loc[rows, name] = code, np.nan
    clean["age"] = clean.age.mask(clean.age == 77)
    assert_reads_as(dirty, clean)


def test_a_value_that_could_be_real_is_kept_with_a_note():
    for values, code in (([0, 1, 2, 3, 4, 5, 7], 7), (range(-1, 10), -1)):
        table = read_table(pd.DataFrame({"x": RNG.choice(values, ROWS)}))
        assert f"{code} may be a missing-value code in x" in said(table.notes, "possible-code")


@pytest.mark.parametrize(
    "word",
    [
        "Don't know", "Don’t Know", "DK", "Refused", "Prefer not to say", "I'd rather not say",
        "Unknown", "Not applicable", "(9) Refused/Don't know", "dont_know", "Declined to answer",
        "No answer", "Not sure", "Weiß nicht", "Ne sait pas", "-8. Inapplicable",
    ],
)  # fmt: skip
def test_refusals_in_words_are_missing_among_words_and_numbers(word):
    dirty, clean = cohort(), cohort()
    for name in ("smoker", "age"):
        dirty[name], clean[name] = spoilt(clean[name], [word])
    assert "smoker" in said(assert_reads_as(dirty, clean).notes, "missing-word")
    kept = read_table(dirty[["smoker"]], ReadOptions(not_missing=f"smoker={word}"))
    assert word in column(kept, "smoker").levels


@pytest.mark.parametrize(
    "levels", [["Approved", "Declined", "Pending"], ["Known", "Unknown"], ["No", "Not at all", "x"]]
)
def test_words_that_are_the_answer_stay(levels):
    assert None not in contents(read_table(pd.DataFrame({"x": levels * 30})))["x"]


def test_na_among_words_is_counted(tmp_path):
    pd.DataFrame({"region": ["NA", "EU", "APAC"] * 20}).to_csv(tmp_path / "t.csv", index=False)
    note = said(read_table(tmp_path / "t.csv").notes, "missing-mark")
    assert "region (20 cells)" in note
    assert "--not-missing COLUMN=NA" in note


def test_zeros_from_a_transport_file():
    clean = survey() - 2
    assert_reads_as(clean.replace(0, 5.397605e-79), clean)


@pytest.mark.parametrize(("write", "name"), [("write_dta", "t.dta"), ("write_sav", "t.sav")])
def test_value_labels(tmp_path, write, name):
    frame = survey().assign(pain=RNG.integers(0, 11, ROWS), drinks=RNG.integers(0, 8, ROWS))
    frame["smoke"] = RNG.integers(1, 4, ROWS)
    labels = {
        "q1": {1: "Lowest", 4: "Highest", 5: "Don't know"},
        "q2": dict(enumerate(["Always", "Often", "Sometimes", "Rarely", "Never"], 1)),
        "pain": {0: "No pain", **{k: str(k) for k in range(1, 10)}, 10: "Worst pain"},
        "drinks": {**{k: str(k) for k in range(7)}, 7: "7 or more"},
        "smoke": {1: "yes", 2: "no", 3: "Refused"},
    }
    getattr(pyreadstat, write)(
        frame, tmp_path / name, variable_value_labels=labels, column_labels={"pain": "Pain today"}
    )
    clean = frame.assign(
        q1=frame.q1.mask(frame.q1 == 5),
        q2=frame.q2.map(labels["q2"]),
        smoke=frame.smoke.map({1: "yes", 2: "no"}),
    )
    table = read_table(tmp_path / name)
    assert contents(table) == contents(read_table(clean))
    assert column(table, "q2").levels[0] == "Never"
    assert table.labels == {"pain": "Pain today"}
    assert "q1, smoke" in said(table.notes, "missing-label")


def test_a_scale_with_unused_answers_follows_the_other_columns():
    clean = survey().assign(q2=lambda f: f.q2.replace(3, 4), q3=lambda f: f.q3.clip(2))
    pairs = {name: spoilt(clean[name], [7, 9], seed=at) for at, name in enumerate(clean)}
    assert_reads_as(*({name: pair[side] for name, pair in pairs.items()} for side in (0, 1)))


def test_minus_one_below_the_counts_of_several_columns():
    pairs = {name: spoilt(RNG.poisson(2, ROWS), [-1], seed=at) for at, name in enumerate("abc")}
    assert_reads_as(*({name: pair[side] for name, pair in pairs.items()} for side in (0, 1)))
