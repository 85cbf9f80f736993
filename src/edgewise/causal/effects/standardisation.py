"""The effect of one column on another, adjusted for others by regression standardisation.

A model of the outcome is fitted, linear or logistic, and its predictions are averaged over the
rows with the cause set to each value (Hernán and Robins 2020, chapter 13). The standard error comes
from each row's influence, so it needs neither constant variance nor a correct model.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.columns import centred_block, orthonormal, take_rows
from edgewise.causal.signs import ranked_levels
from edgewise.data.table import Column
from edgewise.messages import InputError, listed

# The rows that each parameter needs before the model is given interactions.
_ROWS_PER_PARAMETER = 20
_MOST_PARAMETERS = 400
_MOST_CELLS = 1 << 25
# Keeps a logistic fit finite where a stratum has no events.
_RIDGE = 1e-3
# Draws the interactions of a stratum that lacks some value of the cause to the common effect.
_INTERACTION_RIDGE = 0.05


@dataclass(frozen=True)
class Contrast:
    """One change of the cause, and what it does to the outcome or to the risk of one level."""

    change: str
    level: str | None
    estimate: float
    error: float


def contrasts(
    cause: Column, outcome: Column, given: Sequence[Column], rows: Bools, memory: int = 0
) -> list[Contrast]:
    """Per unit of a continuous cause, or for each level against the first.

    The rows must be complete. For a time series, influences up to `memory` rows apart may be
    correlated (Newey and West 1987).
    """
    chosen = np.flatnonzero(rows)
    cause, outcome, *given = (take_rows(column, chosen) for column in (cause, outcome, *given))
    model = _Model(cause, given, outcome.name)
    found = []
    for level, values in _responses(outcome):
        for change, estimate, influence in model.effects(values, logistic=level is not None):
            variance = _variance(influence, memory) / max(len(chosen) - model.parameters, 1)
            found.append(Contrast(change, level, estimate, float(np.sqrt(variance))))
    return found


def changes(cause: Column) -> list[str]:
    if cause.kind == "continuous":
        return ["per unit"]
    first, *others = (cause.levels[code] for code in ranked_levels(cause))
    return [f"{level} against {first}" for level in others]


def risk_levels(outcome: Column) -> list[str | None]:
    """The levels whose risk is reported: of two, only the higher."""
    if outcome.kind == "continuous":
        return [None]
    levels = [outcome.levels[code] for code in ranked_levels(outcome)]
    return list(levels[-1:] if len(levels) == 2 else levels)


def _responses(outcome: Column) -> Iterator[tuple[str | None, Floats]]:
    for level in risk_levels(outcome):
        values = outcome.values if level is None else outcome.values == outcome.levels.index(level)
        yield level, values.astype(np.float64)


class _Model:
    """Terms × rows: a constant, the covariates, and the cause alone and times its modifiers."""

    def __init__(self, cause: Column, given: Sequence[Column], outcome: str) -> None:
        self._cause = cause
        count = len(cause.values)
        everywhere = np.ones(count, dtype=np.bool_)
        exposure = centred_block(cause, everywhere)
        most = min(count // _ROWS_PER_PARAMETER, _MOST_PARAMETERS, _MOST_CELLS // max(count, 1))
        budget = most // (1 + len(exposure))
        strata = _strata([c for c in given if c.kind != "continuous"], count, budget)
        measures = [centred_block(c, everywhere) for c in given if c.kind == "continuous"]
        covariates = orthonormal(np.vstack([strata, *measures])) * np.sqrt(count)
        if obstacle := _obstacle(cause.name, exposure, covariates):
            adjusted = f", adjusted for {listed(c.name for c in given)}," if given else ""
            raise InputError(
                f"The effect of {cause.name} on {outcome}{adjusted} cannot be measured: {obstacle}."
            )
        modifiers = covariates
        if cause.kind == "continuous":
            modifiers = orthonormal(strata) * np.sqrt(count)
        if len(modifiers) > budget:
            modifiers = modifiers[:0]
        self._base = np.vstack([np.ones(count), covariates])
        self._modifiers = np.vstack([np.ones(count), modifiers])
        self._exposure = exposure
        self._terms = self._terms_at(exposure)
        self.parameters = len(self._terms)

    def effects(self, values: Floats, *, logistic: bool) -> Iterator[tuple[str, float, Floats]]:
        """Each change, its average effect, and the rows' influences on that."""
        weights, information = self._fit(values, logistic)
        residuals = values - _response(weights @ self._terms, logistic)[0]
        pairs = zip(changes(self._cause), self._comparisons(), strict=True)
        for change, (before, after, units) in pairs:
            low, low_gradient = self._predict(before, weights, logistic)
            high, high_gradient = self._predict(after, weights, logistic)
            differences = (high - low) / units
            direction = np.linalg.solve(information, (high_gradient - low_gradient) / units)
            estimate = float(differences.mean())
            yield change, estimate, differences - estimate + (direction @ self._terms) * residuals

    def _comparisons(self) -> Iterator[tuple[Floats, Floats, float]]:
        """The cause's regressors before and after each change, and its size in the data's units."""
        cause = self._cause
        if cause.kind == "continuous":
            step = 1e-3
            yield self._exposure - step, self._exposure + step, 2 * step * float(cause.values.std())
            return
        first, *others = (
            self._exposure[:, [int(np.argmax(cause.values == code))]]
            for code in ranked_levels(cause)
        )
        yield from ((first, other, 1.0) for other in others)

    def _terms_at(self, exposure: Floats) -> Floats:
        return np.vstack([self._base, *(row * self._modifiers for row in exposure)])

    def _predict(self, exposure: Floats, weights: Floats, logistic: bool) -> tuple[Floats, Floats]:
        """The predictions, and the gradient of their sum."""
        terms = self._terms_at(exposure)
        mean, slope = _response(weights @ terms, logistic)
        return mean, terms @ slope

    def _fit(self, values: Floats, logistic: bool) -> tuple[Floats, Floats]:
        """Newton's method, which a linear model finishes in one step."""
        main = _RIDGE * logistic
        per_exposure = [main] + [_INTERACTION_RIDGE] * (len(self._modifiers) - 1)
        ridge = np.array([main] * len(self._base) + per_exposure * len(self._exposure))
        weights = np.zeros(self.parameters)
        for _ in range(100):
            mean, slope = _response(weights @ self._terms, logistic)
            information = (self._terms * slope) @ self._terms.T + np.diag(ridge)
            gradient = self._terms @ (values - mean) - ridge * weights
            step = np.linalg.solve(information, gradient)
            if not logistic:
                return step, information
            weights += step / max(1.0, float(np.abs(step).max()) / 2)
            if gradient @ step < 1e-10:
                break
        return weights, information


def _obstacle(cause: str, exposure: Floats, covariates: Floats) -> str | None:
    count = exposure.shape[1]
    if count < len(covariates) + len(exposure) + 3:
        return f"only {count} rows have all these variables"
    residuals = exposure - exposure @ covariates.T @ covariates / count
    if not exposure.any() or np.linalg.eigvalsh(residuals @ residuals.T)[0] < 1e-8 * count:
        return f"{cause} does not vary among rows that are otherwise alike"
    return None


def _response(linear: Floats, logistic: bool) -> tuple[Floats, Floats]:
    """The mean of the outcome, and its derivative."""
    if not logistic:
        return linear, np.ones_like(linear)
    risk = expit(linear)
    return risk, risk * (1 - risk)


def _strata(columns: Sequence[Column], count: int, budget: int) -> Floats:
    """Centred indicators of each combination of levels or, if those are many, of each level."""
    everywhere = np.ones(count, dtype=np.bool_)
    cell: Ints = np.zeros(count, dtype=np.int64)
    for column in columns:
        cell = np.unique(cell * len(column.levels) + column.values, return_inverse=True)[1]
    cells = int(cell.max(initial=0)) + 1
    if cells <= budget:
        columns = [Column("", "categorical", cell, tuple(map(str, range(cells))))]
    return np.vstack([np.empty((0, count)), *(centred_block(c, everywhere) for c in columns)])


def _variance(influence: Floats, memory: int) -> float:
    total = float(influence @ influence)
    for gap in range(1, min(memory, len(influence) - 1) + 1):
        total += 2 * (1 - gap / (memory + 1)) * float(influence[gap:] @ influence[:-gap])
    return max(total, 0.0) / len(influence)
