import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from edgewise.causal.knowledge import Knowledge
from edgewise.causal.lags import lagged_table
from edgewise.data.tables import read_table
from edgewise.messages import InputError
from tests.causal.studies import autoregression, drawn, learned, reasons

TRUTH = {"x[t-1]>x": "time", "x[t-2]>y": "time", "y>z": "propagation"}


def test_lagged_and_same_time_edges_are_learned():
    result = learned(autoregression(), lags=3)
    assert reasons(result) == TRUTH
    assert result.edges["lag"].tolist() == [1, 2, 0]
    assert result.nodes["name"].tolist() == ["x", "x[t-1]", "x[t-2]", "y", "z"]
    roles = learned(autoregression(), lags=3, targets=("y",)).details["targets"]["y"]
    assert (roles["causes"], roles["effects"]) == (["x[t-2]"], ["z"])


def test_series_are_kept_apart_even_when_interleaved():
    parts = [autoregression(30, seed).assign(site=f"s{seed}") for seed in range(60)]
    stacked = pd.concat(parts)
    for frame in (stacked, stacked.sort_index(kind="stable")):
        result = learned(frame.reset_index(drop=True), lags=2, series="site")
        assert reasons(result) == TRUTH
        assert result.details["rows"] == 60 * 28


def test_a_forbidden_edge_is_forbidden_at_every_lag():
    knowledge = Knowledge(forbidden=["x -> y"], required=["z[t-1] -> x"])
    edges = drawn(learned(autoregression(), lags=2, knowledge=knowledge).edges)
    assert not [edge for edge in edges if edge[0][0] == "x" and edge[1] == "y"]
    assert ("z[t-1]", "x", "directed") in edges


def test_lags_go_with_hidden_causes_and_the_bootstrap():
    edges = learned(autoregression(), lags=2, hidden=True, bootstrap=5).edges
    assert drawn(edges) == {
        ("x[t-1]", "x", "partial"),
        ("x[t-2]", "y", "partial"),
        ("y", "z", "directed"),
    }
    assert edges["confidence"].min() == 1


def test_series_that_are_too_short_or_unnamed_are_errors():
    frame = autoregression(100).assign(site=[row // 2 for row in range(100)])
    with pytest.raises(InputError, match="Only 0 rows have 2 earlier"):
        learned(frame, lags=2, series="site")
    with pytest.raises(InputError, match="empty in 2 rows"):
        learned(frame.assign(site=frame["site"].where(frame["site"] > 0)), lags=1, series="site")


def test_what_is_fixed_within_a_series_has_no_lags_and_no_causes():
    parts = [autoregression(30, seed).assign(site=f"s{seed}", high=seed % 2) for seed in range(60)]
    frame = pd.concat(parts, ignore_index=True)
    frame["z"] += frame["high"]
    result = learned(frame, lags=2, series="site")
    assert reasons(result).keys() == {*TRUTH, "high>z"}
    assert not result.nodes["name"].str.startswith("high[").any()


def test_dates_put_the_rows_in_order_or_show_that_they_cannot_be():
    frame = autoregression().assign(day=pd.date_range("2001-01-01", periods=1500).astype(str))
    for rows in (frame[::-1], frame.sample(frac=1, random_state=0)):
        result = learned(rows, lags=2)
        assert reasons(result) == TRUTH
        assert result.notes[-1].message == "The rows were put in order of day."
    assert "skips a step 2 times" in learned(frame.drop([5, 90]), lags=2).notes[-1].message
    with pytest.raises(InputError, match=r"not in order of day.*--series"):
        learned(pd.concat([frame, frame], ignore_index=True), lags=2)


@pytest.mark.parametrize(("lags", "sites"), [(500, 1), (500, 2), (2, 1), (2, 20)])
def test_the_memory_that_a_refusal_names_is_enough(lags, sites):
    rng, time = np.random.default_rng(0), np.arange(4000)[:, None]
    values = np.exp(np.sin(time / 9) + np.sin(time / 300) + rng.normal(size=(4000, 6)) / 3)
    frame = pd.DataFrame(values).add_prefix("x").assign(site=time[:, 0] * sites // 4000)
    table = read_table(frame, design=("site",))
    lagged_table(table, 1, "site")  # Imports are not the table's.
    with pytest.raises(InputError, match="MB of memory") as refusal:
        lagged_table(table, lags, "site", memory=1e5)
    named = 1e6 * int(re.search(r"need (\d+) MB", str(refusal.value))[1])
    tracemalloc.start()
    lagged = lagged_table(table, lags, "site", memory=named)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(lagged.columns) == 6 * (lags + 1)
    assert peak <= named <= peak + 20e6


@pytest.mark.parametrize(("power", "model"), [(1, "linear"), (2, "continuous")])
def test_correlated_lags_are_no_departure_from_the_linear_model(power, model):
    x, y = np.random.default_rng(0).normal(size=(2, 2000))
    for time in range(1, len(x)):
        x[time] += 0.7 * x[time - 1]
        y[time] += 0.15 * x[time - 1] ** power
    nodes = learned(pd.DataFrame({"x": x, "y": y}), lags=3).nodes.set_index("name")
    assert nodes["model"]["y"] == model
