"""Differences and ratios, from means and the rows' influences on them."""

import math
from dataclasses import replace

from edgewise.arrays import Floats
from edgewise.causal.effects.sampling import UNDEFINED, LinearEstimate, Sampling

# Under "difference", "mean", "reference_mean", and as logarithms "risk_ratio" and "odds_ratio".
Measures = dict[str, LinearEstimate]
# A risk that is nearer to 0 or 1 than this many rows' worth comes from a group without events.
_NO_EVENT = 0.05


def of_groups(
    means: Floats, influences: Floats, sampling: Sampling, sizes: Floats | None = None
) -> Measures:
    """The second of two means against the first. With their groups' `sizes`, they are risks."""
    if sizes is not None:
        means = means.clip(0, 1)
    (base, mean), (on_base, on_mean) = means, influences
    measures = {
        "difference": sampling.estimate(mean - base, on_mean - on_base),
        "mean": sampling.estimate(mean, on_mean),
        "reference_mean": sampling.estimate(base, on_base),
    }
    if sizes is None:
        return measures
    # Few events understate a risk's variance, so two are added each way (Agresti and Coull 1998).
    padded = (sizes * means + 2) / (sizes + 4)
    lacking = float(((padded * (1 - padded) - means * (1 - means)) / sizes).sum())
    difference = measures["difference"]
    measures["difference"] = replace(difference, variance=difference.variance + lacking)
    least = _NO_EVENT / len(sampling)
    measures |= {"risk_ratio": UNDEFINED, "odds_ratio": UNDEFINED}
    if means.min() > least:
        ratio, on_ratio = math.log(mean / base), on_mean / mean - on_base / base
        measures["risk_ratio"] = sampling.estimate(ratio, on_ratio)
        if means.max() < 1 - least:
            measures["odds_ratio"] = sampling.estimate(
                ratio - math.log((1 - mean) / (1 - base)),
                on_ratio + on_mean / (1 - mean) - on_base / (1 - base),
            )
    return measures


def of_slope(values: Floats, influences: Floats, sampling: Sampling, *, risks: bool) -> Measures:
    """From a mean and its slope. The ratios are per unit, at the doses that the rows have."""
    (mean, slope), (on_mean, on_slope) = values, influences
    measures = {
        "difference": sampling.estimate(slope, on_slope),
        "mean": sampling.estimate(mean, on_mean),
    }
    if risks:
        for name, scale, change in (
            ("risk_ratio", mean, 1),
            ("odds_ratio", mean * (1 - mean), 1 - 2 * mean),
        ):
            influence = (on_slope - on_mean * slope * change / scale) / scale
            measures[name] = sampling.estimate(slope / scale, influence)
    return measures


def e_value(risk_ratio: float) -> float:
    """The least risk ratio that a hidden confounder needs with both ends to explain this one away.

    VanderWeele and Ding (2017).
    """
    if not 0 < risk_ratio < math.inf:
        return math.nan
    ratio = max(risk_ratio, 1 / risk_ratio)
    return ratio + math.sqrt(ratio) * math.sqrt(ratio - 1)
