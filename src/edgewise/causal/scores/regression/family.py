"""A fitted regression, as the stages outside the search read it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.scores.regression.basis import CONTINUOUS, ORDINAL, Basis
from edgewise.causal.scores.regression.ordinal import BEND_REACH
from edgewise.causal.scores.regression.terms import FACTOR_REACH
from edgewise.causal.scores.regression.workspace import (
    CHILD,
    COEFFICIENTS,
    HAS_SPREAD,
    NOISE_VARIANCE,
    OWN,
    PRODUCTS,
    SCALE,
    TERMS,
    Workspace,
)
from edgewise.runtime.jit import kernel


class FamilyTerm(NamedTuple):
    kind: int
    variables: tuple[int, ...]
    coefficients: slice


@dataclass(frozen=True)
class FittedFamily:
    basis: Basis
    child: int
    scale: int  # which of the child's responses it models
    terms: list[FamilyTerm]
    # Per coefficient: its predictor, its column, and for a product its second column or else 0.
    layout: Ints
    values: Floats
    noise_variance: float
    predictors: int

    @property
    def kind(self) -> int:
        return int(self.basis.kinds[self.child])

    def linear(self, rows: Ints, variable: int = -1, donors: Ints | None = None) -> Floats:
        """Predictors × rows × donors, with `variable` taken from each of a row's `donors`."""
        donors = rows[:, None] if donors is None else donors
        spans = self.basis.spans[variable] if variable >= 0 else np.zeros((1, 2), np.int64)
        out = np.zeros((self.predictors, len(rows), donors.shape[1] + 1))
        cells = np.ascontiguousarray(rows), np.ascontiguousarray(donors)
        own = int(spans[0, 0]), int(spans[:, 1].max())
        _predict(self.basis.columns, self.layout, self.values, *cells, *own, out)
        return np.asarray(out[..., :-1] + out[..., -1:])

    def regressors(self, coefficients: slice) -> Floats:
        """The columns behind these coefficients, once each."""
        layout, columns = self.layout[coefficients], self.basis.columns
        _, first, second = layout[layout[:, 0] == layout[0, 0]].T
        if not second.any():
            return np.asarray(columns[first])
        reach = -FACTOR_REACH, FACTOR_REACH
        return np.asarray(columns[first].clip(*reach) * columns[second].clip(*reach))

    def bounds(self, linear: Floats, rows: Ints) -> tuple[Floats, Floats]:
        """The least and the most standardised noise that gives an ordered child's values."""
        responses = self.basis.responses[self.child]
        if self.kind == CONTINUOUS:
            noise = (responses[self.scale][rows] - linear[0]) / np.sqrt(self.noise_variance)
            noise = noise * np.exp(linear[1]) if len(linear) > 1 else noise
            return noise, noise
        log_precision, even, odd = self.values[:OWN]
        ends = responses[:, rows]
        near = ends.clip(-BEND_REACH, BEND_REACH)
        ends = ends + even * (near**2 - 1) + odd * near * (near**2 - 3)
        lower, upper = (ends - linear[0]) * np.exp(log_precision)
        return lower, upper

    def log_density(self, linear: Floats, rows: Ints) -> Floats:
        """Of the child's values in `rows`, up to a constant. It takes the noise to be normal."""
        from scipy.special import ndtr

        if self.kind == CONTINUOUS:
            return np.asarray(linear[1:].sum(axis=0) - self.bounds(linear, rows)[0] ** 2 / 2)
        if self.kind == ORDINAL:
            lower, upper = self.bounds(linear, rows)
            side = np.where(lower > 0, -1, 1)
            return np.asarray(np.log(np.abs(ndtr(side * upper) - ndtr(side * lower)) + 1e-300))
        levels = self.basis.responses[self.child, 0][rows]
        own = sum(log_odds * (levels == 1 + index) for index, log_odds in enumerate(linear))
        return np.asarray(own - np.log1p(np.exp(linear.clip(max=50)).sum(axis=0)))


def fitted_family(fit: Workspace) -> FittedFamily:
    """A copy of what the workspace holds."""
    state, members, size = fit.state, fit.query.members.tolist(), fit.state[COEFFICIENTS]
    layout = np.column_stack([fit.predictor[:size], fit.column[:size], np.zeros(size, np.int64)])
    if state[PRODUCTS]:
        product = layout[:, 1] >= len(fit.basis.columns)
        layout[product, 1:] = fit.factors[layout[product, 1] - len(fit.basis.columns)]
    terms = [
        FamilyTerm(kind, tuple({members[first]: 0, members[second]: 0}), slice(start, stop))
        for kind, first, second, start, stop in fit.terms[: state[TERMS]].tolist()
    ]
    child, variance = int(state[CHILD]), float(fit.numbers[NOISE_VARIANCE])
    predictors = int(fit.basis.predictors[child] + state[HAS_SPREAD])
    values = fit.values[:size].copy()
    return FittedFamily(
        fit.basis, child, int(state[SCALE]), terms, layout, values, variance, predictors
    )


@kernel(allocates=False)
def _predict(
    columns: Floats,
    layout: Ints,
    values: Floats,
    rows: Ints,
    donors: Ints,
    start: int,
    stop: int,
    out: Floats,
) -> None:
    """The columns from `start` to `stop` are read in the donors' rows.

    The last place of each cell in `out` gets what the other columns add.
    """
    for index in range(OWN, len(values)):
        first, second, value = layout[index, 1], layout[index, 2], values[index]
        a, b, reach = columns[first], columns[second], FACTOR_REACH if second else np.inf
        if start <= second < stop:
            a, b = b, a
        varies = start <= first < stop or start <= second < stop
        for cell in range(len(rows)):
            linear, own = out[layout[index, 0], cell], donors[cell]
            factor = value * max(min(b[rows[cell]], reach), -reach)
            if varies:
                for draw in range(len(own)):
                    linear[draw] += factor * max(min(a[np.uint64(own[draw])], reach), -reach)
            else:
                linear[-1] += factor * max(min(a[rows[cell]], reach), -reach)
