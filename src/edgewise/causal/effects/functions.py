"""The columns that are the cause or the outcome in another form: a formula of it, or its bands."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from edgewise.arrays import Floats
from edgewise.causal.columns import complete_rows, numbers_of
from edgewise.causal.effects.regression import with_constant
from edgewise.causal.effects.thresholds import THRESHOLDS
from edgewise.causal.statistics.scales import normal_scores, standardised
from edgewise.causal.terms import at_means, stacked
from edgewise.data.table import Column

_MOST_PARTS = 4
# With fewer rows for each level or part, a fit could be chance.
_ROWS_EACH = 10
# Two columns that move both ways over this many rows are not in step, which spares sorting them.
_FIRST_LOOK = 100


def other_forms(
    end: Column,
    columns: Sequence[Column],
    parts: Sequence[str],
    earlier: Collection[str],
    *,
    is_cause: bool,
) -> set[str]:
    """Those of the columns that must not be adjusted for.

    `parts` are what the end is known to be computed from, and `earlier` what comes before the
    cause. A category or an earlier column that decides the cause, as a hospital or an age limit may
    decide a treatment, is a confounder.
    """
    found = set()
    for column in columns:
        assigns = is_cause and bool(end.levels) and (column.name in earlier or bool(column.levels))
        is_source = tuple(parts) == (column.name,)
        assigns &= not (is_source and column.levels)
        decides = is_source or _is_function(end, of=column)
        if (decides and not assigns) or _is_function(column, of=end):
            found.add(column.name)
    target = numbers_of(end)
    if target is None or len(end.levels) == 2:
        return found
    numbers = {
        column.name: values
        for column in columns
        if column.name not in found and (values := numbers_of(column)) is not None
    }
    if len(parts) > 1:
        numbers = {name: numbers[name] for name in parts if name in numbers}
    formula, fit = _formula(target, numbers, len(parts))
    if not (target <= 0).any():
        logs = {name: np.log(v) for name, v in numbers.items() if not (v <= 0).any()}
        ratio, ratio_fit = _formula(np.log(target), logs, len(parts))
        if ratio_fit > fit:
            return found | _completing_ratio(list(ratio), np.log(target), logs)
    if formula:
        return found | _completing_sum(formula, earlier, target, numbers)
    return found | (set(parts) - set(earlier) or set(parts)) if len(parts) > 1 else found


def _is_function(column: Column, *, of: Column) -> bool:
    """Whether it bands or groups the other, or rises or falls with it in step."""
    rows = complete_rows([column, of])
    values, source = column.values[rows], of.values[rows]
    if len(values) < _ROWS_EACH * max(len(column.levels), len(of.levels), 2) or not np.ptp(values):
        return False
    if not column.levels and not of.levels and np.ptp(source):
        rises, source_rises = (np.sign(np.diff(v[:_FIRST_LOOK])) for v in (values, source))
        if min((rises * source_rises > 0).mean(), (rises * source_rises < 0).mean()) > 0.15:
            return False
        if _closeness(normal_scores(values), normal_scores(source)) ** 2 > THRESHOLDS.copy_fit:
            return True
    order = np.argsort(source, kind="stable")
    changes = np.diff(values[order]) != 0
    if (changes & (np.diff(source[order]) == 0)).any():
        return False
    counts = np.unique_counts(values).counts
    sizable = len(values) - counts.max() >= _ROWS_EACH and _ROWS_EACH * len(counts) <= len(values)
    return bool(sizable and (of.levels or changes.sum() < len(counts)))


def _formula(
    target: Floats, numbers: Mapping[str, Floats], known: int
) -> tuple[dict[str, float], float]:
    """The coefficients and the fit of a few columns that give the target but for rounding.

    If `known` of them are said to, all are used. Otherwise they are selected forward.
    """
    names = list(numbers)
    chosen: list[str] = []
    block = stacked(numbers.values(), len(target))
    lacking = np.isnan(block)
    means = np.nansum(block, axis=1) / np.maximum((~lacking).sum(axis=1), 1)
    block = standardised(np.where(lacking, means[:, None], block))
    residuals, fit = target - np.nanmean(target), 0.0
    while len(chosen) < min(max(_MOST_PARTS, known), len(names)) and (
        fit <= THRESHOLDS.formula_fit or len(chosen) < known
    ):
        closeness = np.abs(block @ at_means(residuals))
        closeness[[names.index(name) for name in chosen]] = -1
        chosen.append(names[int(closeness.argmax())])
        _, residuals, fit = _fitted(target, [numbers[name] for name in chosen])
    if fit <= THRESHOLDS.formula_fit:
        return {}, 0.0
    for name in [] if known > 1 else list(chosen):
        others = [numbers[other] for other in chosen if other != name]
        if others and 1 - _fitted(target, others)[2] < 2 * (1 - fit) + 1e-9:
            chosen.remove(name)
    coefficients = _fitted(target, [numbers[name] for name in chosen])[0].tolist()
    return (dict(zip(chosen, coefficients, strict=True)), fit) if len(chosen) > 1 else ({}, 0.0)


def _fitted(target: Floats, parts: list[Floats]) -> tuple[Floats, Floats, float]:
    """The coefficients, the residuals and the share of the variance that is explained."""
    terms = with_constant(np.array(parts))
    rows = ~np.isnan(terms.sum(axis=0) + target)
    if rows.sum() < _ROWS_EACH * len(terms) or not np.ptp(target[rows]):
        return np.zeros(len(parts)), target, 0.0
    coefficients = np.linalg.lstsq(terms[:, rows].T, target[rows])[0]
    residuals = target - coefficients @ terms
    return coefficients[1:], residuals, float(1 - residuals[rows].var() / target[rows].var())


def _closeness(a: Floats, b: Floats) -> float:
    rows = ~np.isnan(a + b)
    if rows.sum() < _ROWS_EACH or not np.ptp(a[rows]) or not np.ptp(b[rows]):
        return 0.0
    return abs(float(np.corrcoef(a[rows], b[rows])[0, 1]))


def _completing_sum(
    formula: dict[str, float],
    earlier: Collection[str],
    target: Floats,
    numbers: Mapping[str, Floats],
) -> set[str]:
    """The total that the end is part of, or else the end's own parts but for earlier ones."""
    added = [name for name, coefficient in formula.items() if coefficient > 0]
    if len(added) == 1:
        return set(added)
    return set(formula) - set(earlier) or {
        max(formula, key=lambda n: _closeness(target, numbers[n]))
    }


def _completing_ratio(names: list[str], target: Floats, logs: Mapping[str, Floats]) -> set[str]:
    """All but the member that is least tied to the others, as height is to weight and BMI."""
    members = {None: target} | {name: logs[name] for name in names}

    def tie(name: str | None) -> float:
        return max(_closeness(members[name], v) for other, v in members.items() if other != name)

    return set(names) - {min(members, key=tie)}
