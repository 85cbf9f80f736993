"""Numbers that are no measurements: missing-value codes, infinities and false zeros."""

import numpy as np

from edgewise.arrays import Array, Floats
from edgewise.data.columns.rules import Rules, numbers_in
from edgewise.data.findings import Findings
from edgewise.data.numbers import spelt
from edgewise.messages import InputError

_LARGEST = 1e100
_NINES = [10**digits - 1 for digits in range(1, 11)]
# Surveys count down from 9, 99 or 999 for "unknown", "refused" and so on, or repeat a 7 or an 8.
_HIGH_CODES = frozenset(
    {nines - step for nines in _NINES for step in (0, 1, 2)}
    | {nines // 9 * digit for nines in _NINES for digit in (7, 8)}
    | {round(nines + part, 2) for nines in _NINES[1:] for part in (0.9, 0.99)}
    | {1e20, 1e30, 1e38, 1e99}
)
_LOW_CODES = frozenset({-code for code in _HIGH_CODES} | {-1, -999.25, -32767, -32768})


def without_codes(
    name: str, values: Array, rules: Rules, findings: Findings, *, counts: bool = False
) -> Array:
    """The values, with NaN for each that stands for a gap. They are copied only if one does."""
    if rules.missing:
        values = _blanked(values, numbers_in(rules.missing))
    low, high = extremes(values)
    if low == -np.inf or high == np.inf:
        findings.add("infinite", "Infinite values were read as missing in {}.", name)
        values = _blanked(values, [-np.inf, np.inf])
        low, high = extremes(values)
    if max(-low, high) > _LARGEST or 0 < max(-low, high) < 1 / _LARGEST:
        raise InputError(
            f"The values of {name} reach {max(low, high, key=abs):g}, which is too large or small "
            "to square. Rescale it, or give --missing VALUE if that marks a gap."
        )
    suspect = low in _LOW_CODES or (high in _HIGH_CODES and not counts)
    if not (suspect and rules.checks("codes")) or rules.kind == "categorical" or rules.order:
        return values
    for code in sorted(_far_codes(values) - set(numbers_in(rules.not_missing))):
        if np.count_nonzero(values == code) > 1:
            values = _blanked(values, [code])
            template = (
                f"{spelt(code)} was read as missing in {{}}, since it is repeated and far outside "
                "the other values. --not-missing COLUMN=VALUE keeps it."
            )
            findings.add("missing-code", template, name)
        elif code <= -999 or code in _NINES[3:]:
            template = (
                "One far value looks like a missing-value code in {}. It was kept; "
                "--missing COLUMN=VALUE reads it as missing."
            )
            findings.add("lone-extreme", template, name)
    return values


def extremes(values: Array) -> tuple[float, float]:
    """The least and the greatest value, or NaN if there is none."""
    return np.fmin.reduce(values).item(), np.fmax.reduce(values).item()


def _blanked(values: Array, codes: list[float]) -> Array:
    found = np.isin(values, codes)
    return np.where(found, np.nan, values) if found.any() else values


def _far_codes(values: Array) -> set[float]:
    """The sentinels at either end that a wide gap parts from all the other values."""
    distinct = np.unique(values[values == values]).astype(np.float64)
    lows = _run(distinct, _LOW_CODES)
    highs = _run(distinct[::-1], _HIGH_CODES)
    splits = [(low, high) for low in range(lows + 1) for high in range(highs + 1)]
    for low, high in sorted(splits, key=sum, reverse=True):
        rest = distinct[low : len(distinct) - high]
        if (
            len(rest)
            and (not low or _is_far(distinct[low - 1], rest))
            and (not high or _is_far(distinct[-high], rest))
        ):
            return {*distinct[:low].tolist(), *distinct[len(distinct) - high :].tolist()}
    return set()


def _run(distinct: Floats, codes: frozenset[float]) -> int:
    flags = [value in codes for value in distinct[:4].tolist()]
    return [*flags, False].index(False)


def _is_far(code: float, rest: Floats) -> bool:
    if len(rest) == 1:
        return bool(code <= -99 < rest[0])
    gap, span = max(rest[0] - code, code - rest[-1]), rest[-1] - rest[0]
    if code < 0 <= rest[0]:
        if code == -1 and len(rest) < 6:
            return False
        return bool(code <= -7 or gap >= 5 * np.diff(rest[:10]).mean())
    if abs(code) < 10:
        # So small a code serves only beside a short scale such as 1, 2, 3.
        scale = rest[0] in (0, 1) and (np.diff(rest) == 1).all()
        return bool(scale and gap >= max(span, 3))
    return bool(gap >= span and (len(rest) > 5 or gap >= 3 * span))


def flag_zero_spike(name: str, values: Floats, findings: Findings) -> None:
    """Flag zeros that stand apart, with a gap below the other values that chance cannot explain."""
    if np.count_nonzero(values == 0) < 3 or np.fmin.reduce(values) < 0:
        return
    # The least positive value is among those up to the least of a few.
    few = values[:1000]
    low = values[(values > 0) & (values < 2.8 * few.min(where=few > 0, initial=np.inf))]
    # Ten values whose mean spacing is under a fifth of the gap.
    if len(np.unique(low[low < 2.8 * low.min(initial=np.inf)])) >= 10:
        template = (
            "Zeros stand apart from the other values in {}. They were kept; if they mean "
            "'not measured', give --missing COLUMN=0."
        )
        findings.add("zero-spike", template, name)
