"""Curves that keep skew, heavy tails and outliers from passing for dependence."""

import numpy as np
from scipy.special import ndtri

from edgewise.arrays import Floats, Ints
from edgewise.layers.model.units import Curve
from edgewise.layers.options import Transformation
from edgewise.messages import InputError, Note, listed

# The span from the 5th to the 95th percentile of a normal variable, in standard deviations.
_NORMAL_SPAN = 3.29
# In standard deviations past those percentiles: what counts as an outlier, and where it is put.
_OUTLYING, _FENCE = 3.5, 1.5
# A variable is skewed when its upper tail is this many times as long as its lower one.
_SKEWED = 2.5
# Among this many variables or more, the majority's shape decides for all: they are one assay.
_ASSAY = 20
_TILE_CELLS = 1 << 17
_LOG_KNOTS, _RANK_KNOTS = 64, 41


def tiles(values: Floats) -> list[slice]:
    """Runs of rows that fit in the processor's cache."""
    height = max(_TILE_CELLS // values.shape[1], 1)
    return [slice(start, start + height) for start in range(0, len(values), height)]


def choose_curves(
    layer: str, values: Floats, names: list[str], how: Transformation, *, counts: bool = False
) -> tuple[dict[int, Curve], list[Note]]:
    """A curve for each variable (row) that needs one, and notes that say so.

    Depth multiplies `counts`, so those always take logs.
    """
    if how == "none":
        return {}, []
    if how == "rank":
        curves = {j: curve for j, row in enumerate(values) if (curve := _rank_curve(row))}
        return curves, [Note("transform", f"{layer}: values were replaced by normal scores.")]
    quantiles = np.hstack([_quantiles(values[tile]) for tile in tiles(values)])
    if how == "log" and len(negative := np.flatnonzero(quantiles[0] < 0)):
        raise InputError(
            f"Cannot take logs in {layer}, which has negative values in "
            f"{listed(names[j] for j in negative)}. Use --transform auto or rank."
        )
    logged = np.arange(len(values)) if how == "log" else _skewed(quantiles)
    if counts:
        logged = np.flatnonzero(quantiles[-1] > quantiles[0])
    curves = {int(j): _log_curve(values[j]) for j in logged}
    clipped: dict[int, Curve] = {}
    if how == "auto":
        for j, curve in curves.items():
            quantiles[:, j] = curve.apply(quantiles[:, j])
        clipped = {j: _clipped(curves.get(j), ends) for j, ends in _fences(quantiles).items()}
    notes = [
        _note(layer, [names[j] for j in changed], kind, action)
        for changed, kind, action in [
            (curves, "transform", "Logs were taken of"),
            (clipped, "outliers", "Extreme values were pulled in to a fence in"),
        ]
        if changed
    ]
    return curves | clipped, notes


def two_valued(values: Floats) -> dict[int, tuple[float, float]]:
    """The rows that take just two values, with those."""
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    between = ((values > low[:, None]) & (values < high[:, None])).any(axis=1)
    return {
        j: (low[j].item(), high[j].item()) for j in np.flatnonzero(~between & (low < high)).tolist()
    }


def _note(layer: str, names: list[str], kind: str, action: str) -> Note:
    message = (
        f"{layer}: {action[0].lower()}{action[1:]} {len(names):,} of the variables "
        f"({listed(names)}). --transform none keeps them as they are."
    )
    return Note(kind, message, tuple(names))


def _quantiles(values: Floats) -> Floats:
    """Each row's least value, 5th, 50th and 95th percentile, and greatest value."""
    ordered = np.sort(values, axis=1)  # Missing values sort last.
    last = np.count_nonzero(~np.isnan(values), axis=1) - 1
    places = np.rint(last[:, None] * np.array([0, 0.05, 0.5, 0.95, 1])).astype(np.intp)
    # Even in a small sample, the percentiles must not be the extremes that they judge.
    places[:, 1] = np.maximum(places[:, 1], np.minimum(1, last))
    places[:, 3] = np.minimum(places[:, 3], np.maximum(last - 1, 0))
    return np.take_along_axis(ordered, places, axis=1).T.astype(np.float64)


def _skewed(quantiles: Floats) -> Ints:
    """The variables that cannot be negative and have a long upper tail, as counts do."""
    least, low, median, high, most = quantiles
    # A 0/1 variable has its extremes for percentiles, and no curve would change it.
    eligible = (least >= 0) & (most > high) & (high > low)
    skewed = eligible & (high - median > _SKEWED * (median - low))
    if len(least) >= _ASSAY:
        if skewed.mean() > 0.5:
            return np.flatnonzero((least >= 0) & (most > least))
        # A few such variables on a log scale already are two-humped, as with a strong eQTL.
        skewed &= high > 3 * low
    return np.flatnonzero(skewed)


def _log_curve(row: Floats) -> Curve:
    """log(v + shift) over the variable's range and well beyond; the shift makes room for 0."""
    least, most = float(np.nanmin(row)), float(np.nanmax(row))
    shift = 0.0 if least > 0 else float(row[row > 0].min())
    ends = np.log([shift or least / 2, 2 * most + shift])
    mapped = np.linspace(ends[0], ends[1], _LOG_KNOTS)
    return Curve(np.exp(mapped) - shift, mapped)


def _fences(quantiles: Floats) -> dict[int, Floats]:
    """The limits of each variable that has an outlier."""
    least, low, _, high, most = quantiles
    deviation = (high - low) / _NORMAL_SPAN
    outlying = np.maximum(most - high, low - least) > _OUTLYING * deviation
    ends = np.column_stack([low - _FENCE * deviation, high + _FENCE * deviation])
    return {int(j): ends[j] for j in np.flatnonzero(outlying & (deviation > 0))}


def _clipped(curve: Curve | None, ends: Floats) -> Curve:
    if curve is None:
        return Curve(ends, ends)
    low, high = np.clip(ends, curve.mapped[0], curve.mapped[-1])
    mapped = np.r_[low, curve.mapped[(curve.mapped > low) & (curve.mapped < high)], high]
    return Curve(curve.invert(mapped), mapped)


def _rank_curve(row: Floats) -> Curve | None:
    """Quantiles against normal scores. Tied quantiles share the score of their middle."""
    seen = row[~np.isnan(row)]
    reach = -ndtri(0.5 / len(seen))
    scores = np.linspace(-reach, reach, _RANK_KNOTS)
    ordered = np.sort(seen)
    every_score = ndtri((np.arange(len(seen)) + 0.5) / len(seen))
    raw = np.unique(np.interp(scores, every_score, ordered))
    if len(raw) < 3:
        return None
    distinct, first, count = np.unique(ordered, return_index=True, return_counts=True)
    return Curve(raw, np.interp(raw, distinct, ndtri((first + count / 2) / len(seen))))
