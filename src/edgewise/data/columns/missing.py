"""Numbers that are no measurements: missing-value codes, infinities and false zeros."""

from collections.abc import Mapping

import numpy as np

from edgewise.arrays import Array, Floats
from edgewise.data.columns.codes import HIGH_CODES, LOW_CODES, Codes, far_codes, find_codes
from edgewise.data.columns.rules import ColumnRules, numbers_in
from edgewise.data.findings import NoteCollector
from edgewise.data.numbers import spelt
from edgewise.messages import InputError

_LARGEST = 1e100
# What a zero of a SAS transport file becomes in programs that misread it.
_TRANSPORT_ZERO = 16.0**-65
_GLIMPSE = 1000


def without_codes(
    name: str,
    values: Array,
    rules: ColumnRules,
    findings: NoteCollector,
    known: Mapping[float, float] | None,
    *,
    counts: bool = False,
) -> Array:
    """The values, with NaN for each code of a missing value. They are copied only if one does.

    `known` has the codes of the other columns of a survey or a cohort. It is None among the
    thousands of columns of an assay, where only a far code counts, and among `counts` no high one.
    """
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
            "to square. Rescale it, or give --missing VALUE if that marks a missing value."
        )
    if known is not None and low < 1e-70 and values.dtype == np.float64:
        values = _with_true_zeros(name, values, low, findings)
    if not rules.checks("codes") or rules.kind == "categorical" or rules.order:
        return values
    suspect = low in LOW_CODES or (high in HIGH_CODES and not counts)
    if known is not None:
        suspect |= (low < 0 and low % 1 == 0) or any(low <= code <= high for code in known)
    if not suspect:
        return values
    codes = _assay_codes(values) if known is None else find_codes(values, known)
    spared = set(numbers_in(rules.not_missing))
    for code in sorted(codes.missing - spared):
        template = (
            f"{spelt(code)} was read as missing in {{}}, since it stands apart from the other "
            "values. --not-missing COLUMN=VALUE keeps it."
        )
        findings.add("missing-code", template, name)
        findings.codes[code] = max(codes.top, findings.codes.get(code, -np.inf))
    for code in sorted(codes.doubtful - spared):
        template = (
            f"{spelt(code)} may be a missing-value code in {{}}, but could as well be real. It was "
            "kept; --missing COLUMN=VALUE reads it as missing."
        )
        findings.add("possible-code", template, name)
        findings.suspects[code].append(codes.top)
    return _blanked(values, list(codes.missing - spared))


def _assay_codes(values: Array) -> Codes:
    far = far_codes(np.unique(values[values == values]).astype(np.float64))
    repeated = {code for code in far if np.count_nonzero(values == code) > 1}
    return Codes(repeated, {code for code in far - repeated if not -999 < code < 9999})


def _with_true_zeros(name: str, values: Floats, low: float, findings: NoteCollector) -> Floats:
    def are_tiny(numbers: Floats) -> Array:
        return np.asarray(np.abs(numbers - _TRANSPORT_ZERO) < _TRANSPORT_ZERO / 100)

    if not are_tiny(np.append(values[:_GLIMPSE], low)).any():
        return values
    findings.add("transport-zero", "5.4e-79, a zero from a SAS file, was read as 0 in {}.", name)
    return np.where(are_tiny(values), 0.0, values)


def extremes(values: Array) -> tuple[float, float]:
    """The least and the greatest value, or NaN if there is none."""
    return np.fmin.reduce(values).item(), np.fmax.reduce(values).item()


def _blanked(values: Array, codes: list[float]) -> Array:
    found = np.isin(values, codes)
    return np.where(found, np.nan, values) if found.any() else values


def flag_zero_spike(name: str, values: Floats, findings: NoteCollector) -> None:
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
