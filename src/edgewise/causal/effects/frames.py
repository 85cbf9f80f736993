"""The tables of an answer."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from edgewise.arrays import Floats
from edgewise.causal.effects.analysis import Analysis
from edgewise.causal.effects.measures import Measures, e_value
from edgewise.causal.effects.sampling import UNDEFINED
from edgewise.causal.effects.study import Doses
from edgewise.causal.terms import amounts
from edgewise.data.table import MISSING_LEVEL, Column


def estimates_frame(
    analyses: dict[tuple[str, ...], Analysis], crude: Analysis, coverage: float
) -> pd.DataFrame:
    records = []
    for (change, level), unadjusted in crude.measures.items():
        low, high = unadjusted["difference"].interval(coverage)
        plain = {"crude": unadjusted["difference"].value, "crude_low": low, "crude_high": high}
        for adjustment, analysis in analyses.items():
            measures = analysis.measures[change, level]
            difference = measures["difference"]
            low, high = difference.interval(coverage)
            records.append(
                {"change": change, "level": level, "adjustment": adjustment}
                | {
                    "estimate": difference.value,
                    "low": low,
                    "high": high,
                    "rows": len(analysis.rows),
                }
                | {"std_error": difference.error, "p_value": difference.p_value}
                | plain
                | {name: measures.get(name, UNDEFINED).value for name in ("mean", "reference_mean")}
                | ({} if level is None else _ratios(measures, coverage))
            )
    return pd.DataFrame(records)


def _ratios(measures: Measures, coverage: float) -> dict[str, float]:
    found: dict[str, float] = {}
    for name in ("risk_ratio", "odds_ratio"):
        with np.errstate(over="ignore"):
            ratios = np.exp([measures[name].value, *measures[name].interval(coverage)]).tolist()
        found |= zip((name, f"{name}_low", f"{name}_high"), ratios, strict=True)
    low, high = found["risk_ratio_low"], found["risk_ratio_high"]
    nearest = math.nan if math.isnan(low) else min(max(1.0, low), high)
    return found | {"e_value": e_value(found["risk_ratio"]), "e_value_limit": e_value(nearest)}


def curve_frame(cause: Doses, analysis: Analysis, coverage: float) -> pd.DataFrame:
    records = []
    for (place, level), measures in analysis.measures.items():
        if isinstance(place, int):
            dose = cause.levels[place] if cause.levels else float(cause.grid[place])
            mean, difference = measures["mean"], measures["difference"]
            limits = np.clip(
                mean.interval(coverage), *((-np.inf, np.inf) if level is None else (0, 1))
            )
            records.append(
                (dose, level, mean.value, *limits, difference.value, *difference.interval(coverage))
            )
    columns = ["dose", "level", "mean", "mean_low", "mean_high", "estimate", "low", "high"]
    return pd.DataFrame(records, columns=columns)


def balance_frame(
    columns: list[Column], balance: Floats, asked: Floats, used: Floats
) -> pd.DataFrame:
    """`asked` and `used` weigh the rows of the question, and those of the estimate."""
    records = [
        (column.name, level, _mean(values, asked), _mean(values, used))
        for column in columns
        for level, values in _readable_terms(column)
    ]
    frame = pd.DataFrame(records, columns=["variable", "level", "mean", "mean_used"])
    return frame.assign(before=balance[0], after=balance[1])


def _readable_terms(column: Column) -> Iterator[tuple[str | None, Floats]]:
    """The main terms in the column's own units."""
    if column.kind != "categorical":
        yield None, amounts(column)
        return
    for code, level in enumerate(column.levels[1:], 1):
        yield level, np.where(column.values == MISSING_LEVEL, np.nan, column.values == code)


def _mean(values: Floats, weights: Floats) -> float:
    total = float(weights @ ~np.isnan(values))
    return float(np.nansum(values * weights)) / total if total else math.nan
