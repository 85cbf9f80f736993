"""Further studies with a known effect of x on y, each of which breaks something the ten keep.

A study returns its table, the true effect, and the settings of the graph and of the question.
Without a `knowledge` of its own, every other column comes before x.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

import edgewise as ew


def _coin(logit, rng):
    return (logit + rng.logistic(size=len(logit)) > 0).astype(int)


def _table(c, **columns):
    return pd.DataFrame(c).add_prefix("c").assign(**columns)


def _lose(values, logit, rng):
    return np.where(_coin(logit, rng), np.nan, values)


def noise(rng):
    """Sixty rows of independent columns of every type."""
    c = np.c_[rng.normal(size=(60, 4)), rng.lognormal(size=(60, 2)), rng.integers(3, size=(60, 3))]
    return _table(c, x=rng.integers(2, size=60), y=rng.lognormal(size=60)), 0.0, {}, {}


def product(rng):
    c = rng.normal(size=(1500, 5))
    both = c[:, 0] * c[:, 1]
    x = _coin(0.7 * both + 0.3 * c[:, 0], rng)
    return _table(c, x=x, y=both + c[:, 2] + 0.4 * x + rng.normal(size=1500)), 0.4, {}, {}


def threshold(rng):
    """A step, which no spline fits."""
    c = rng.uniform(-2, 2, (2000, 2))
    high = c[:, 0] > 0.7
    x = _coin(1.2 * high - 0.5, rng)
    return _table(c, x=x, y=high + 0.3 * x + rng.normal(size=2000)), 0.3, {}, {}


def poor_overlap(rng):
    c = rng.normal(size=(2000, 2))
    x = _coin(1.8 * c[:, 0] + c[:, 1] - 1, rng)
    y = c[:, 0] + 0.4 * c[:, 0] ** 2 + np.sin(c[:, 1]) + x + rng.normal(size=2000)
    return _table(c, x=x, y=y), 1.0, {}, {}


def no_overlap(rng):
    """Most controls are older than any treated row."""
    age = rng.uniform(0, 10, 3000)
    x = _coin(np.where(age < 3, 1 - age, -20), rng)
    y = np.sin(age) + 0.1 * age**2 + x + rng.normal(size=3000)
    return pd.DataFrame({"age": age, "x": x, "y": y}), 1.0, {}, {}


def treated(rng):
    sick = rng.normal(size=2000)
    x = _coin(0.8 * sick - 1, rng)
    y = sick - x * (0.5 + sick) + rng.normal(size=2000)
    grid = np.linspace(-7, 7, 1401)
    mean = np.average(grid, weights=np.exp(-(grid**2) / 2) * expit(0.8 * grid - 1))
    return pd.DataFrame({"sick": sick, "x": x, "y": y}), -0.5 - mean, {}, {"estimand": "treated"}


def rare(rng):
    """A tenth are exposed, and one in twenty falls ill."""
    c = rng.normal(size=(2000, 8))
    x = _coin(0.3 * c[:, :4].sum(axis=1) - 2.3, rng)
    return _table(c, x=x, y=_coin(0.4 * c[:, :4].sum(axis=1) - 3.2, rng)), 0.0, {}, {}


def wide(rng):
    """150 columns for 400 rows, six of which confound."""
    c = rng.normal(size=(400, 150))
    x = _coin(0.3 * c[:, :6].sum(axis=1), rng)
    y = 0.5 * c[:, :6].sum(axis=1) + 0.5 * x + rng.normal(size=400)
    return _table(c, x=x, y=y), 0.5, {}, {}


def many_weak(rng):
    """Eighty confounders for 500 rows, hardly any of which a test would find."""
    c = rng.normal(size=(500, 80))
    x = _coin(0.07 * c.sum(axis=1), rng)
    return _table(c, x=x, y=0.1 * c.sum(axis=1) + rng.normal(size=500)), 0.0, {}, {}


def three_arms(rng):
    c = rng.normal(size=(1200, 3))
    arm = (np.outer(c[:, 0], [0, 0.7, -0.5]) + rng.gumbel(size=(1200, 3))).argmax(axis=1)
    y = c[:, 0] + 0.5 * c[:, 0] ** 2 + np.array([0, 0.4, 1])[arm] + rng.normal(size=1200)
    return _table(c, x=np.array(["placebo", "drug A", "drug B"])[arm], y=y), 0.4, {}, {}


def dose(rng):
    c = rng.normal(size=(1000, 4))
    x = c[:, 0] + 0.5 * c[:, 1] ** 2 + rng.normal(size=1000)
    y = 0.3 * x + np.tanh(2 * c[:, 0]) + 0.5 * c[:, 1] ** 2 + rng.standard_t(4, 1000)
    return _table(c, x=x, y=y), 0.3, {}, {}


def hospitals(rng):
    """Thirty hospitals differ in whom they treat and in how well all do."""
    where = rng.integers(30, size=1500)
    quality, c = rng.normal(size=30)[where], rng.normal(size=1500)
    x = _coin(quality + 0.5 * c, rng)
    y = quality + 0.5 * c + 0.3 * x + rng.normal(size=1500)
    frame = pd.DataFrame({"hospital": where, "c": c, "x": x, "y": y})
    return frame, 0.3, {"cluster": "hospital"}, {}


def sibling_risk(rng):
    family = np.arange(1000).repeat(2)
    shared, c = rng.normal(size=1000)[family], rng.normal(size=2000)
    x, y = _coin(shared + 0.5 * c, rng), _coin(shared + 0.5 * c - 1, rng)
    return pd.DataFrame({"family": family, "c": c, "x": x, "y": y}), 0.0, {"cluster": "family"}, {}


def cluster_trial(rng):
    """Sixteen schools of unequal size, randomised as wholes."""
    school = np.arange(16).repeat(rng.integers(15, 80, 16))
    x, size = rng.permutation(16)[school] % 2, rng.normal(size=16)[school]
    c = rng.normal(size=len(school))
    y = 0.5 * rng.normal(size=16)[school] + 0.3 * (size + x) + c + rng.normal(size=len(school))
    frame = pd.DataFrame({"school": school, "size": size, "c": c, "x": x, "y": y})
    return frame, 0.3, {"cluster": "school"}, {}


def survey(rng):
    """A group with a larger effect is oversampled, and is not in the table."""
    minority, c = rng.random(2000) < 0.5, rng.normal(size=2000)
    x = _coin(0.6 * c, rng)
    y = c + x * 2 * minority + rng.normal(size=2000)
    frame = pd.DataFrame({"c": c, "x": x, "y": y, "w": np.where(minority, 1000, 9000)})
    return frame, 0.2, {"sample_weights": "w"}, {}


def missing_many(rng):
    """Three confounders, one skewed and one a category, each missing at random."""
    level, b, group = *rng.normal(size=(2, 1500)), rng.integers(3, size=1500)
    risk = 0.6 * level + 0.5 * b + 0.7 * (group == 1)
    x = _coin(risk - 0.3, rng)
    y = risk + 0.3 * x + rng.normal(size=1500)
    chance = 0.7 * y * (2 * x - 1) - 1.5
    frame = pd.DataFrame({"marker": np.exp(level), "b": b, "group": group})
    return frame.apply(lambda c: _lose(c, chance, rng)).assign(x=x, y=y), 0.3, {}, {}


def missing_bent(rng):
    age = rng.uniform(-2, 2, 2000)
    x = _coin(0.4 * age + 0.6 * age**2 - 1, rng)
    y = 0.5 * age + 0.5 * age**2 + rng.normal(size=2000)
    return pd.DataFrame({"age": _lose(age, 0.5 * y + x - 2, rng), "x": x, "y": y}), 0.0, {}, {}


def missing_category(rng):
    c = rng.integers(2, size=2000)
    x = _coin(2 * c - 1, rng)
    y = 2 * c + rng.normal(size=2000)
    lost = _lose(c, 1.5 * (y - 1) * (2 * x - 1) - 1.5, rng)
    return pd.DataFrame({"c": lost, "x": x, "y": y}), 0.0, {}, {}


def missing_risk(rng):
    c = rng.normal(size=2000)
    x, y = _coin(c, rng), _coin(c - 1, rng)
    return pd.DataFrame({"c": _lose(c, 2 * x * y - 1.2, rng), "x": x, "y": y}), 0.0, {}, {}


def dropout(rng):
    """The frail drop out sooner, most of all if treated. Treatment halves the hazard."""
    frail = rng.normal(size=2000)
    x = _coin(0.5 * frail, rng)
    event = rng.exponential(6 * np.exp(-0.8 * frail) * (1 + x))
    end = np.minimum(rng.exponential(10 * np.exp(-frail * (0.3 + 0.5 * x))), 8)
    grid = np.linspace(-7, 7, 1401)
    hazard = 4 * np.exp(0.8 * grid) / 6
    truth = np.average(np.exp(-hazard) - np.exp(-hazard / 2), weights=np.exp(-(grid**2) / 2))
    frame = pd.DataFrame({"frail": frail, "x": x, "t": np.minimum(event, end), "y": event <= end})
    return frame, truth, {"survival": "t,y"}, {"horizon": 4}


def no_tiers(rng):
    """A confounder, a mediator and an effect of the outcome, with nothing known of their order."""
    c, *e = rng.normal(size=(4, 1500))
    x = _coin(c, rng)
    m = 0.8 * x + e[0]
    y = -0.6 * c + 0.5 * m + 0.3 * x + e[1]
    frame = pd.DataFrame({"c": c, "x": x, "m": m, "y": y, "d": y + e[2]})
    return frame, 0.7, {"knowledge": ew.Knowledge()}, {}


def after_outcome(rng):
    """A trial with a column that follows from the outcome, and nothing known of their order."""
    x = rng.integers(2, size=1000)
    y = 0.6 * x + rng.normal(size=1000)
    frame = pd.DataFrame({"x": x, "y": y, "d": y + rng.normal(size=1000)})
    return frame, 0.6, {"knowledge": ew.Knowledge()}, {}


STUDIES = {
    study.__name__: study
    for study in (
        *(noise, product, threshold, poor_overlap, no_overlap, treated, rare, wide, many_weak),
        *(three_arms, dose, hospitals, sibling_risk, cluster_trial, survey, missing_many),
        *(missing_bent, missing_category, missing_risk, dropout, no_tiers, after_outcome),
    )
}
