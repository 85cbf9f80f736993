"""The columns that are the cause or the outcome in another form: a formula of it, or its bands."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from edgewise.arrays import Floats
from edgewise.causal.columns import complete_rows, numbers_of
from edgewise.causal.effects.regression import with_constant
from edgewise.causal.effects.thresholds import THRESHOLDS
from edgewise.causal.terms import normal_scores
from edgewise.data.table import Column

_MOST_PARTS = 4
# With fewer rows for each level or part, a fit could be chance.
_ROWS_EACH = 10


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
    if formula := _formula(target, numbers, len(parts)):
        return found | _completing_sum(formula, earlier, target, numbers)
    logs = {name: np.log(v) for name, v in numbers.items() if not (v <= 0).any()}
    if not (target <= 0).any() and (formula := _formula(np.log(target), logs, len(parts))):
        return found | _completing_ratio(list(formula), np.log(target), logs)
    return found | (set(parts) - set(earlier) or set(parts)) if len(parts) > 1 else found


def _is_function(column: Column, *, of: Column) -> bool:
    """Whether it bands or groups the other, or rises or falls with it in step."""
    rows = complete_rows([column, of])
    values, source = column.values[rows], of.values[rows]
    if len(values) < _ROWS_EACH * max(len(column.levels), len(of.levels), 2) or not np.ptp(values):
        return False
    if not column.levels and not of.levels and np.ptp(source):
        fit = np.corrcoef(normal_scores(values), normal_scores(source))[0, 1] ** 2
        if fit > THRESHOLDS.copy_fit:
            return True
    order = np.argsort(source, kind="stable")
    changes = np.diff(values[order]) != 0
    if (changes & (np.diff(source[order]) == 0)).any():
        return False
    counts = np.unique_counts(values).counts
    sizable = len(values) - counts.max() >= _ROWS_EACH and _ROWS_EACH * len(counts) <= len(values)
    return bool(sizable and (of.levels or changes.sum() < len(counts)))


def _formula(target: Floats, numbers: Mapping[str, Floats], known: int) -> dict[str, float]:
    """The coefficients of a few columns that give the target but for rounding, if any do."""
    chosen: list[str] = []
    residuals = target - np.nanmean(target)
    for _ in range(min(max(_MOST_PARTS, known), len(numbers))):
        rest = [name for name in numbers if name not in chosen]
        chosen.append(max(rest, key=lambda name: _closeness(residuals, numbers[name])))
        _, residuals, fit = _fitted(target, [numbers[name] for name in chosen])
        if fit > THRESHOLDS.formula_fit and len(chosen) >= min(known, len(numbers)):
            for name in [] if known > 1 else list(chosen):
                others = [other for other in chosen if other != name]
                if (
                    others
                    and 1 - _fitted(target, [numbers[o] for o in others])[2] < 2 * (1 - fit) + 1e-9
                ):
                    chosen = others
            coefficients = _fitted(target, [numbers[name] for name in chosen])[0]
            return dict(zip(chosen, coefficients.tolist(), strict=True)) if len(chosen) > 1 else {}
    return {}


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
