import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

import edgewise as ew
from edgewise.causal.design import apply_design
from edgewise.data.tables import read_table
from edgewise.messages import InputError


def cohort(rows=1500, seed=0):
    """The treated are followed for less time, and are at no other risk."""
    rng = np.random.default_rng(seed)
    age, treated = rng.normal(size=rows), rng.integers(2, size=rows)
    event, end = rng.exponential(8 * np.exp(-0.6 * age)), rng.uniform(1, np.where(treated, 4, 12))
    columns = {"time": np.minimum(event, end), "event": (event <= end) * 1}
    return pd.DataFrame({"age": age, "treated": treated, **columns})


def outcomes(frame, **settings):
    found = apply_design(read_table(frame), **settings)[1].survival
    return {(one.time_name, name, one.level) for name, one in found.items()}


@pytest.mark.parametrize(
    ("time", "event"),
    [
        ("time", "status"),
        ("futime", "fustat"),
        ("time", "DEATH_EVENT"),
        ("follow_up_years", "died"),
        ("OS_MONTHS", "OS_STATUS"),
        ("timeToStroke", "stroke"),
        ("days_to_death", "vital_status"),
        ("duration", "event"),
        ("time", "outcome"),
    ],
)
def test_the_usual_names_are_a_censored_outcome(time, event):
    frame = cohort().rename(columns={"time": time, "event": event})
    assert outcomes(frame) == {(time, event, "1")}
    assert not outcomes(frame, survival=())


@pytest.mark.parametrize(
    ("time", "event"),
    [("smoking_years", "smoking_status"), ("sleep_time", "death"), ("time", "marital_status")],
)
def test_other_times_and_states_stay_variables(time, event):
    assert not outcomes(cohort().rename(columns={"time": time, "event": event}))


def test_a_time_that_the_outcome_does_not_cut_short_stays_a_variable():
    frame = cohort().rename(columns={"event": "outcome"})
    assert not outcomes(frame.assign(time=frame["time"].to_numpy()[::-1]))


def test_a_schedule_of_visits_is_no_follow_up():
    frame = cohort().assign(time=np.arange(1500) % 10, person=np.arange(1500) // 10)
    assert not apply_design(read_table(frame, design=["person"]), cluster="person")[1].survival


@pytest.mark.parametrize(
    ("name", "no", "yes"), [("status", 1, 2), ("status", "alive", "dead"), ("censored", 1, 0)]
)
def test_any_other_coding_of_the_event_is_asked_for(name, no, yes):
    frame = cohort()
    coded = frame.drop(columns="event").assign(**{name: np.where(frame["event"], yes, no)})
    for survival in (None, f"time,{name}"):
        with pytest.raises(InputError, match=f"--survival time,{name}=LEVEL"):
            ew.learn_causal(coded, survival=survival)
    found = apply_design(read_table(coded), survival=("time", f"{name}={yes}"))[1]
    assert (found.survival[name].event == frame["event"]).all()


def test_unequal_censoring_makes_no_edge():
    network = ew.learn_causal(cohort(4000), knowledge=ew.Knowledge(tiers=["*", ["time", "event"]]))
    assert network.edges[["source", "target"]].to_numpy().tolist() == [["age", "event"]]
    assert network.edges["weight"].iloc[0] > 0
    assert "time" not in set(network.nodes["name"])
    assert any(note.kind == "survival" for note in network.notes)


def test_the_score_has_one_distribution_under_any_censoring_and_any_order_of_rows():
    def score(frame):
        table = apply_design(read_table(frame))[0]
        return table.columns[table.names.index("event")].values

    frame = cohort(20_000)
    scores = score(frame)
    for rows in (frame["age"] < -0.5, frame["age"] > 0.5):
        assert ks_2samp(*(scores[rows & (frame["treated"] == arm)] for arm in (0, 1))).pvalue > 0.01
    assert score(frame[::-1])[::-1] == pytest.approx(scores)


def test_weights_and_clusters_are_no_variables_and_weightless_rows_go():
    frame = cohort(100).assign(w=np.arange(100) / 7, site=[None, None, None, *"ab" * 48, "c"])
    table = read_table(frame, design=["w", "site"])
    table, design = apply_design(table, cluster="SITE", sample_weights="w")
    assert (table.rows, table.names) == (99, ["age", "event", "treated"])
    assert design.weights == pytest.approx(np.arange(1, 100) / 50)
    assert sorted(np.bincount(design.clusters)) == [1, 1, 1, 48, 48]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sample_weights": "age"}, "not negative"),
        ({"sample_weights": [1, 2]}, "name of a column"),
        ({"survival": "age,event"}, "not negative"),
        ({"survival": "event,time"}, "time first"),
        ({"survival": "time"}, "TIME,EVENT"),
        ({"survival": "time,event=7"}, "no level of event"),
        ({"survival": "time,event", "lags": 1}, "lags"),
    ],
)
def test_a_design_that_cannot_be_is_an_error(settings, message):
    with pytest.raises(InputError, match=message):
        ew.learn_causal(cohort(100), **settings)
