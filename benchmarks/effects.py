"""Effects: how often the intervals hold the truth, how wide they are, real studies, and time."""

import os
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.optimize import minimize
from scipy.special import expit, logsumexp
from scipy.stats import norm
from statsmodels.tools.numdiff import approx_fprime, approx_hess

import edgewise as ew
from benchmarks.common import (
    clocked,
    measured_command,
    print_table,
    problems,
    run_sections,
    shared_folder,
)
from benchmarks.effects_studies import STUDIES
from edgewise.causal.effects.thresholds import THRESHOLDS

# The thresholds were chosen on seeds below 2000.
SEEDS = range(*map(int, os.environ.get("EDGEWISE_SEEDS", "2000,2200").split(",")))
TIERS = ew.Knowledge(tiers=["*", "x", "y"])


def least_squares(formula=None):
    def error(frame, _):
        terms = formula or " + ".join(frame.columns.drop("y"))
        return smf.ols(f"y ~ {terms}", frame).fit().bse["x"]

    return error


def delta_method(fit, function):
    gradient = approx_fprime(fit.params.to_numpy(), function, centered=True)
    return np.sqrt(gradient @ fit.cov_params() @ gradient)


def averaged_difference(fit, terms, risk):
    ones, zeros = (terms.assign(x=value).to_numpy() for value in (1, 0))
    return delta_method(fit, lambda beta: np.mean(risk(ones @ beta) - risk(zeros @ beta)))


def logistic(frame, _):
    terms = sm.add_constant(frame.drop(columns="y"))
    return averaged_difference(sm.Logit(frame["y"], terms).fit(disp=0), terms, expit)


def interaction(frame, _):
    fit = smf.ols("y ~ x * center(sick)", frame).fit()
    spread = fit.params["x:center(sick)"] * frame["sick"].sem()
    return np.hypot(fit.bse["x"], spread)


def patient_means(frame, _):
    return smf.ols("y ~ x", frame.groupby("patient_id").mean()).fit().bse["x"]


def full_likelihood(frame, _):
    """The three true regressions, with a missing confounder integrated out."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(15)
    c, x, y = frame[["c", "x", "y"]].to_numpy().T[:, :, None]
    lost = np.isnan(c[:, 0])

    def loss(p):
        def given(c, rows):
            treatment = -np.logaddexp(0, (1 - 2 * x[rows]) * (p[1] + p[2] * c))
            residual = (y[rows] - p[0] * x[rows] - p[3] - p[4] * c) / np.exp(p[5])
            return treatment - residual**2 / 2 - p[5]

        seen = given(c[~lost], ~lost) - ((c[~lost] - p[6]) / np.exp(p[7])) ** 2 / 2 - p[7]
        unseen = logsumexp(given(p[6] + np.exp(p[7]) * nodes, lost), b=weights, axis=1)
        return -seen.sum() - unseen.sum()

    best = minimize(loss, [0, 0, 1, 0, 1, 0, 0, 0], tol=1e-2).x
    return np.sqrt(np.linalg.inv(approx_hess(best, loss))[0, 0])


def exponential(frame, effect):
    terms = sm.add_constant(frame[["c", "x"]])
    fit = sm.GLM(frame["y"], terms, sm.families.Poisson(), exposure=frame["time"]).fit()
    return averaged_difference(fit, terms, lambda rate: -np.exp(-effect.horizon * np.exp(rate)))


# The standard error of the model that generated each study.
RIGHT_MODELS = {
    "strong": least_squares(),
    "weak": least_squares(),
    "weak_risk": logistic,
    "u_shaped": least_squares("x + age + I(age**2)"),
    "skewed": least_squares("x + np.log(marker)"),
    "modified": interaction,
    "small_trial": least_squares("x + c0 + c1"),
    "visits": patient_means,
    "missing": full_likelihood,
    "censored": exponential,
}


def summary(effects, truths):
    low, high = np.array([effect.interval for effect in effects]).T
    errors = np.array([effect.estimate for effect in effects]) - truths
    return {
        "coverage": f"{np.mean((low <= truths) & (truths <= high)):.1%}",
        "bias": f"{errors.mean():+.3f}",
        "SD": f"{errors.std():.3f}",
        "width": f"{np.mean(high - low):.3f}",
    }


def _ten(knowledge):
    rows = []
    for name, right_error in RIGHT_MODELS.items():
        frames, truths = zip(
            *(problems("causal", "effects").sample(name, s) for s in SEEDS), strict=True
        )
        effects = [ew.learn_causal(f, knowledge=knowledge).effect("x", "y") for f in frames]
        right = 2 * norm.ppf(0.975) * np.mean(list(map(right_error, frames, effects)))
        ratio = np.mean([np.ptp(effect.interval) for effect in effects]) / right
        rows.append(
            {"study": name} | summary(effects, np.array(truths)) | {"× the right model's": ratio}
        )
    return rows


def ten():
    print_table(f"The ten studies with their tiers, on {len(SEEDS)} seeds", _ten(TIERS))


def ten_untold():
    print_table(f"The ten studies with no knowledge, on {len(SEEDS)} seeds", _ten(None))


def further_row(name):
    effects, truths = [], []
    for seed in SEEDS:
        frame, truth, design, question = STUDIES[name](np.random.default_rng(seed))
        # Tiers settle every role, so those studies are spared the confidences.
        told = {} if "knowledge" in design else {"knowledge": TIERS, "arrows": "all"}
        network = ew.learn_causal(frame, **told, **design)
        effects.append(network.effect("x", "y", **question))
        truths.append(truth)
    return {"study": name} | summary(effects, np.array(truths))


def further():
    print_table(f"Further studies, on {len(SEEDS)} seeds", list(map(further_row, STUDIES)))


def ablations():
    rows = []
    for threshold, value, name in [
        ("bend_level", 0, "threshold"),
        ("product_level", 0, "product"),
        ("rows_per_modifier", 10**6, "treated"),
        ("most_extrapolated", 1, "no_overlap"),
        ("rows_per_term", 8, "many_weak"),
        ("logit_variance", np.inf, "many_weak"),
        ("imputations", 2, "missing_many"),
        ("varying_clusters", 2, "hospitals"),
        ("negligible_shift", np.inf, "no_tiers"),
        ("explained_away", np.inf, "after_outcome"),
    ]:
        usual = getattr(THRESHOLDS, threshold)
        with patch.dict(vars(THRESHOLDS), {threshold: value}):
            rows.append(
                {"threshold": f"`{threshold}`", "from": usual, "to": value} | further_row(name)
            )
    print_table(f"One threshold changed at a time, on {len(SEEDS)} seeds", rows)


def real():
    rows = []
    for name, cause, outcome, told, estimand in [
        ("nhefs_textbook", "qsmk", "wt82_71", False, "all"),
        ("nhefs_textbook", "qsmk", "wt82_71", True, "all"),
        ("nsw", "treat", "re78", False, "all"),
        ("nsw", "treat", "re78", True, "all"),
        ("nsw_cps", "treat", "re78", True, "all"),
        ("nsw_cps", "treat", "re78", True, "treated"),
    ]:
        knowledge = ew.Knowledge(tiers=["*", cause, outcome]) if told else None
        file = shared_folder() / "data" / "cohorts" / f"{name}.csv.gz"
        found = ew.learn_causal(file, knowledge=knowledge).effect(cause, outcome, estimand=estimand)
        rows.append(
            {"study": name, "tiers": "yes" if told else "no", "estimand": found.estimand}
            | {"rows": found.rows, "crude": found.crude, "estimate": found.estimate}
            | dict(zip(("low", "high"), found.interval, strict=True))
        )
    print_table("Real studies", rows)


def large_studies(rows=100_000):
    rng = np.random.default_rng(0)
    c = rng.normal(size=(rows, 20))
    risk = 0.15 * c.sum(axis=1) + 0.2 * c[:, 0] ** 2
    x = (risk + rng.logistic(size=rows) > 0) * 1
    frame = pd.DataFrame(c).add_prefix("c").assign(x=x, y=risk + x + rng.normal(size=rows))
    event, end = rng.exponential(8 * np.exp(-risk)), rng.uniform(1, 12, rows)
    gaps = np.c_[rng.random(c.shape) < 0.05, np.zeros((rows, 2), dtype=bool)]
    return {
        "a number": frame,
        "yes or no": frame.assign(y=frame["y"] > 1),
        "a dose on yes or no": frame.assign(x=risk + rng.normal(size=rows), y=frame["y"] > 1),
        "censored": frame.assign(time=np.minimum(event, end), y=event <= end),
        "5% of cells missing": frame.mask(gaps),
        "1,000 clusters": frame.assign(site_id=rng.integers(1000, size=rows)),
    }


def speed():
    rows = []
    for name, frame in large_studies().items():
        network = ew.learn_causal(frame[:2000], knowledge=TIERS, arrows="all")
        effect, seconds = clocked(partial(network.effect, "x", "y", frame))
        rows.append({"study": name, "rows": effect.rows, "seconds": seconds})
    print_table("One effect on 100,000 rows with 20 confounders", rows)


def command():
    with tempfile.TemporaryDirectory() as folder:
        data, result = Path(folder, "data.csv"), Path(folder, "result")
        large_studies()["a number"].round(4).to_csv(data, index=False)
        ew.learn_causal(data, knowledge=TIERS, arrows="all", output=result)
        seconds, peak = measured_command("effect", result, "x", "y")
    print_table("The whole command on the same rows", [{"seconds": seconds, "peak MB": peak}])


if __name__ == "__main__":
    run_sections(__doc__, ten, ten_untold, further, ablations, real, speed, command)
