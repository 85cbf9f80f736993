"""Trends and seasons make no edges, and stationary series stay as they are."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import edgewise as ew
from edgewise.causal.lags import lagged_table, split_lag
from edgewise.data.tables import read_table
from tests.causal.studies import autoregression, learned

TRUTH = {frozenset(pair) for pair in [("x[t-1]", "x"), ("x[t-2]", "y"), ("y", "z")]}


def noise(rng, rows, *weights):
    return lfilter([1], [1, *(-np.array(weights))], rng.normal(size=rows + 200))[200:]


def wave(rng, time, period=12):
    return 2 * np.sin(2 * np.pi * (time / period + rng.random()))


def unrelated(shape, rows, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({f"x{number}": shape(rng, np.arange(rows)) for number in range(6)})


def pairs(result):
    return set(map(frozenset, zip(result.edges["source"], result.edges["target"], strict=True)))


def joining_series(result):
    return [pair for pair in pairs(result) if len({split_lag(name)[0] for name in pair}) > 1]


def notes(table, kind="trend"):
    return [note for note in table.notes if note.kind == kind]


def column(table, name):
    return table.columns[table.names.index(name)]


PATTERNS = {
    "line": lambda r, t: r.uniform(0.02, 0.06) * t + noise(r, len(t)),
    "curve": lambda r, t: 3 * np.tanh((t - r.uniform(50, 190)) / 30) + noise(r, len(t)),
    "shift": lambda r, t: r.uniform(2, 4) * (t > 100) + noise(r, len(t)),
    "drift": lambda r, t: (noise(r, len(t)) + r.uniform(0.3, 1)).cumsum(),
    "season": lambda r, t: wave(r, t) + noise(r, len(t)),
    "odd season": lambda r, t: wave(r, t, 17.3) + noise(r, len(t)),
    "December": lambda r, t: 4 * (t % 12 == 11) + noise(r, len(t)),
    "growth": lambda r, t: np.exp(t / 100 + (wave(r, t) + noise(r, len(t))) / 8),
    "counts": lambda r, t: r.poisson(r.uniform(1, 20) * np.exp(wave(r, t) / 2)),
    "yes/no": lambda r, t: np.where(noise(r, len(t)) < wave(r, t) / 2, "yes", "no"),
}
STATIONARY = {
    "white": lambda r, t: noise(r, len(t)),
    "heavy tails": lambda r, t: r.standard_t(2, len(t)),
    "counts": lambda r, t: r.poisson(r.uniform(0.2, 9), len(t)),
    "yes/no": lambda r, t: r.random(len(t)) < 0.2,
    "persistent": lambda r, t: noise(r, len(t), 0.9),
    "swinging": lambda r, t: noise(r, len(t), 1.3, -0.7),
}


@pytest.mark.parametrize("shape", PATTERNS)
def test_series_that_only_follow_time_are_not_joined(shape):
    results = [learned(unrelated(PATTERNS[shape], 240, seed), lags=2) for seed in range(5)]
    assert all(notes(result) for result in results)
    assert sum(len(joining_series(result)) for result in results) <= 2


@pytest.mark.parametrize("shape", STATIONARY)
def test_stationary_series_keep_their_values(shape):
    changed = 0
    for seed, rows in enumerate([30, 100, 400, 1500] * 5):
        table = read_table(unrelated(STATIONARY[shape], rows, seed))
        lagged = lagged_table(table, 1, None)
        same = (
            (own.values[1:] == column(lagged, own.name).values).all()
            for own in table.columns
            if len(own.levels) == len(column(lagged, own.name).levels)
        )
        changed += bool(notes(lagged)) or not all(same)
    assert changed <= 1


@pytest.mark.parametrize("missing", [0, 0.05])
def test_true_edges_and_effects_survive_beneath_a_trend_and_a_season(missing):
    rng, time = np.random.default_rng(0), np.arange(1500)
    frame = autoregression().apply(lambda own: own + wave(rng, time) + (time / 500) ** 2)
    net = ew.learn_causal(frame.mask(rng.random(frame.shape) < missing), lags=2)
    assert pairs(net.result) == TRUTH
    assert notes(net.result)[0].message.startswith("A trend and a season of 12 steps were removed")
    assert net.effect("x[t-2]", "y").estimate == pytest.approx(0.5, abs=0.06)


def test_what_is_removed_is_the_least_squares_fit_and_the_mean_stays():
    rng, time = np.random.default_rng(0), np.arange(300)
    values = time / 20 + wave(rng, time) + noise(rng, 300)
    lagged = lagged_table(read_table(pd.DataFrame({"x": values})), 1, None)
    basis = np.c_[np.ones(300), time, np.cos(time * np.pi / 6), np.sin(time * np.pi / 6)]
    expected = values - basis @ np.linalg.lstsq(basis, values)[0] + values.mean()
    assert column(lagged, "x").values == pytest.approx(expected[1:], abs=1e-6)
    assert column(lagged, "x[t-1]").values == pytest.approx(expected[:-1], abs=1e-6)


def test_dates_keep_weeks_and_years_in_step_across_skipped_days():
    def daily(rng, day):
        return wave(rng, day, 365.25) + 2 * (day % 7 > 4) + noise(rng, len(day))

    frame = unrelated(daily, 1100, 0).assign(day=pd.date_range("2001-01-01", periods=1100))
    result = learned(frame.astype({"day": str}).sample(frac=0.9, random_state=0), lags=2)
    assert not pairs(result)
    assert notes(result)[0].message.startswith("Seasons of 7, 365")


@pytest.mark.parametrize(("sites", "months", "own"), [(60, 18, False), (4, 120, True)])
def test_several_series_share_a_calendar_or_have_their_own_patterns(sites, months, own):
    parts, rng = [], np.random.default_rng(0)
    calendar = pd.date_range("2001-01-01", periods=160, freq="MS").astype(str)
    for site in range(sites):
        time = rng.integers(40) + np.arange(months)
        slopes = rng.normal(0, 0.05, 4) if own else 0.1
        values = slopes * (time[:, None] - own * time.mean()) + rng.normal(size=(months, 4))
        values += 2 * np.sin(time[:, None] * np.pi / 6 + own * site)
        parts.append(pd.DataFrame(values).add_prefix("x").assign(site=site, date=calendar[time]))
    assert not joining_series(learned(pd.concat(parts, ignore_index=True), lags=2, series="site"))


def test_a_short_panel_loses_what_its_waves_share_unless_a_column_measures_it():
    rng, waves = np.random.default_rng(0), np.tile(np.arange(6), 300)
    shocks = rng.normal(size=(6, 3))[waves]
    frame = pd.DataFrame(shocks + rng.normal(size=(1800, 3)), columns=["x", "y", "z"])
    frame = frame.assign(y=frame["y"] + frame["x"], person=np.arange(1800) // 6)
    assert pairs(learned(frame, lags=1, series="person")) == {frozenset("xy")}
    table = read_table(frame.assign(weather=shocks[:, 0]), design=("person",))
    assert "weather" in lagged_table(table, 1, "person").names


def test_a_law_that_comes_into_force_keeps_its_effect():
    rng, time = np.random.default_rng(0), np.arange(300)
    law = (time > 140) * 1
    frame = pd.DataFrame({"law": law, "y": 1.5 * law + time / 50 + noise(rng, 300)})
    lagged = lagged_table(read_table(frame), 1, None)
    y, after = column(lagged, "y").values, column(lagged, "law").values == 1
    assert y[after].mean() - y[~after].mean() == pytest.approx(1.5, abs=0.5)


def test_a_calendar_column_is_left_out_and_unordered_levels_are_flagged():
    rng, time = np.random.default_rng(0), np.arange(240)
    sky = np.array(["sun", "rain", "snow"])[np.digitize(wave(rng, time) + noise(rng, 240), [-1, 1])]
    term = np.array(["lent", "easter", "trinity"])[time % 12 // 4]
    frame = pd.DataFrame({"sky": sky, "term": term, "x": noise(rng, 240)})
    lagged = lagged_table(read_table(frame), 1, None)
    assert lagged.names == ["sky", "sky[t-1]", "x", "x[t-1]"]
    assert notes(lagged, "clock")[0].variables == ("term",)
    assert notes(lagged, "trend-kept")[0].variables == ("sky",)
    assert column(lagged, "x").values.tolist() == frame["x"][1:].tolist()


@pytest.mark.parametrize("seed", range(4))
def test_what_is_left_of_seasonal_yes_or_no_joins_nothing(seed):
    frame = unrelated(lambda rng, t: noise(rng, len(t)) < wave(rng, t, 7) / 2, 1000, seed)
    assert not joining_series(ew.learn_causal(frame, lags=2, arrows="all").result)
