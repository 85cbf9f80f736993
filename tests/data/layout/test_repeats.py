import numpy as np
import pandas as pd
import pytest

from edgewise.data.options import ReadOptions
from edgewise.data.tables import read_table
from tests.data.examples import cohort, contents, said

RNG = np.random.default_rng(0)
WHO = np.arange(120) // 4


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("patient_id", 1001 + WHO),
        ("Subject", RNG.permutation(WHO)),
        ("hospital", RNG.permutation(WHO + 1)),
        ("pt", [f"P{k:03}" for k in WHO]),
    ],
)
def test_an_id_that_repeats_is_a_cluster(name, ids):
    frame = cohort().assign(**{name: ids})
    table = read_table(frame)
    assert (table.cluster, table.names) == (name, sorted(cohort()))
    np.testing.assert_array_equal(
        pd.factorize(table.design[name].values)[0], pd.factorize(frame[name])[0]
    )
    assert "30 clusters" in said(table.notes, "cluster")
    assert name in read_table(frame, ReadOptions(categorical=name)).names


@pytest.mark.parametrize(
    ("name", "values"), [("site_id", WHO % 8), ("school", RNG.permutation(WHO)), ("cases", WHO)]
)
def test_few_levels_and_amounts_stay_variables(name, values):
    table = read_table(cohort().assign(**{name: values}))
    assert table.cluster is None
    assert name in table.names


@pytest.mark.parametrize("ids", [np.arange(120) + 500, WHO])
def test_rows_that_a_join_copied_count_once(tmp_path, ids):
    clean = cohort().assign(patient_id=ids)
    joined = clean.loc[clean.index.repeat(RNG.integers(1, 5, 120))].reset_index(drop=True)
    joined.to_csv(tmp_path / "t.csv")
    table = read_table(tmp_path / "t.csv")
    assert contents(table) == contents(read_table(clean))
    assert table.cluster == read_table(clean).cluster
    assert f"{len(joined) - 120} rows repeat" in said(table.notes, "repeated-rows")
    assert read_table(joined, ReadOptions(skip_checks="repeats")).rows == len(joined)
    assert read_table(joined.drop(columns="patient_id")).rows == len(joined)


def test_visits_that_are_equal_by_chance_all_count():
    answers = pd.DataFrame(RNG.integers(0, 2, (120, 2)), columns=["cough", "fever"])
    assert read_table(answers.assign(patient_id=WHO, weight=RNG.random(30)[WHO])).rows == 120


def test_the_parts_of_a_record_are_joined():
    clean = cohort().assign(id=[f"R{k}" for k in range(120)])
    parts = pd.concat([clean[["id", "age", "sport"]], clean.drop(columns=["age", "sport"])])
    assert contents(read_table(parts)) == contents(read_table(clean))
    assert "age and change" in said(read_table(parts.drop(columns="id")).notes, "no-shared-row")


def test_redcap_spreads_a_form_over_the_instances_of_another():
    base = pd.DataFrame({"study_no": range(30), "age": RNG.normal(50, 9, 30), "base_complete": 2})
    labs = pd.DataFrame(
        {"study_no": WHO, "crp": RNG.random(120), "redcap_repeat_instrument": "lab"}
    )
    labs["redcap_repeat_instance"] = np.arange(120) % 4 + 1
    table = read_table(pd.concat([base, labs]).sort_values("study_no", kind="stable"))
    assert contents(table) == {"age": base.age[WHO].tolist(), "crp": labs.crp.tolist()}
    assert table.cluster == "study_no"


def test_one_slip_does_not_hide_the_copies():
    joined = pd.concat([cohort().assign(patient_id=np.arange(120))] * 3, ignore_index=True)
    joined.loc[0, "smoker"] = "yse"
    assert read_table(joined).rows == 121


def test_repeats_are_found_in_a_long_table():
    frame = pd.DataFrame({"x": RNG.random(60_000), "id": RNG.permutation(60_000)})
    assert read_table(frame).cluster is None
    assert read_table(frame.assign(id=frame.id % 55_000)).cluster == "id"
