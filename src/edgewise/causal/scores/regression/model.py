"""The regressions as a family model."""

import copy
import math
import threading
from functools import cached_property
from typing import Self

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.lists import compacted, inverted
from edgewise.causal.scores.callbacks import Callback, call, compiled
from edgewise.causal.scores.model import IMPOSSIBLE, FamilyModel, Query, new_query
from edgewise.causal.scores.products import best_products
from edgewise.causal.scores.regression.basis import (
    CONTINUOUS,
    LINE,
    build_basis,
    level_values,
    unordering,
)
from edgewise.causal.scores.regression.draws import redraw
from edgewise.causal.scores.regression.evidence import family_evidence
from edgewise.causal.scores.regression.family import FittedFamily, fitted_family
from edgewise.causal.scores.regression.screen import Features, features, rank_candidates
from edgewise.causal.scores.regression.workspace import KEEP, Workspace, new_workspace
from edgewise.causal.statistics.association import Veto
from edgewise.causal.statistics.sample import Sample
from edgewise.causal.thresholds import CausalThresholds
from edgewise.runtime.executor import Runtime

_WORK_PER_ROW = 100
# Rows × coefficients², over all families, that leave time for the usual perturbations.
_AFFORDABLE = 2e5
_MOST_RESIDUALS = 4  # of a category's predictors, for the screens


class RegressionModel(FamilyModel):
    """Each variable has the likelihood of its kind: continuous, ordinal or logit."""

    name = "regression"
    assumption = (
        "Effects may bend, multiply in pairs or change a measurement's spread, and otherwise add "
        "up: on the raw, log or rank scale that fits a measurement best, on a probit scale for "
        "ratings, counts and censored amounts, and in log odds for categories."
    )
    tells_directions = estimates = True
    candidates, distant = 12, 8
    pilot_rows = 4000
    notable = 10.0
    widest_turn = 7

    def __init__(self, sample: Sample, thresholds: CausalThresholds, runtime: Runtime) -> None:
        super().__init__(sample, thresholds, runtime)
        self.basis = build_basis(sample, runtime)
        self.unordered: Ints = np.zeros(0, np.int64)  # ordinal variables taken as categories
        self._forget()

    def like(self, sample: Sample, thresholds: CausalThresholds, runtime: Runtime) -> Self:
        model = super().like(sample, thresholds, runtime)
        return model.unordering(self.unordered) if len(self.unordered) else model

    def unordering(self, variables: Ints) -> Self:
        model = copy.copy(self)
        model.basis, model.unordered = unordering(self.basis, self.sample, variables), variables
        model._forget()
        return model

    def callback(self, query: Query) -> Callback:
        return compiled(family_evidence, self._new_workspace(query))

    def family(self, child: int, parents: Ints) -> FittedFamily | None:
        """The fit behind a family's score, or None if it is too large for the rows."""
        return self._fitted(child, parents)[0]

    def measured_rows(self, child: int, *others: int) -> Ints:
        """The rows in which none of these variables was drawn, and the child was not set."""
        sample = self.sample
        rows = sample.observed(child)
        for variable in (child, *others):
            if sample.names[variable] in sample.donors:
                rows[sample.drawn(variable)] = False
        return np.flatnonzero(rows)

    def numbers(self, variable: int) -> Floats:
        """A variable in the table's own units, or as the places of its levels."""
        if self.sample.columns[variable].kind == "ordinal":
            return np.asarray(level_values(self.sample, variable)[self.sample.codes[variable]])
        return self.sample.raw(variable)

    def screen(self, children: Ints, parents: Ints, veto: Veto | None) -> Ints:
        residuals = self._residuals(children, parents)
        most = 4 * self.distant
        return rank_candidates(
            self._features, children, parents, residuals, most, self.runtime, veto
        )

    def joint_causes(self, children: Ints, parents: Ints, pools: Ints) -> Ints:
        size, lines = len(parents), self._features.first_lines
        residuals = np.array([own[0][0] for own in self._residuals(children, parents[children])])
        if size <= 100:
            pools = compacted(np.hstack([pools, np.broadcast_to(np.arange(size), (size, size))]))
        pairs, statistics = best_products(lines, residuals, pools[children], self.runtime)
        return np.where(statistics[:, None] > 4 * math.log(size) + 6, pairs, -1)

    def redrawn(self, parents: Ints, rng: np.random.Generator) -> Self:
        sample, children = self.sample, inverted(parents)
        nodes = np.unique(np.r_[sample.imputed, children[sample.imputed].ravel()])
        nodes = nodes[nodes >= 0].tolist()
        fits = self.runtime.map(lambda node: self.family(node, parents[node]), nodes)
        families, donors = dict(zip(nodes, fits, strict=True)), {}
        place = np.zeros(len(sample.columns[0].values), np.int64)
        place[sample.table_rows] = np.arange(sample.rows)
        for variable in sample.imputed:
            rows, donors[variable] = (
                sample.drawn(variable),
                place[sample.donors[sample.names[variable]]],
            )
            holders = [families.get(node) for node in (variable, *children[variable].tolist())]
            if len(rows):
                known = [family for family in holders if family]
                redraw(self.basis, variable, rows, donors[variable], known, rng)
        model = copy.copy(self)
        model.sample = sample.with_donors(donors)
        model._forget()
        return model

    @property
    def work(self) -> int:
        return _WORK_PER_ROW * self.sample.rows

    def affordable(self, parents: Ints) -> float:
        lines = np.append(np.diff(self.basis.spans[:, LINE]), 0)
        sizes = (1 + lines[parents].sum(axis=1)) ** 2 * self.basis.predictors
        return min(0.5, _AFFORDABLE / float(self.sample.rows * sizes.sum() + 1))

    @cached_property
    def _features(self) -> Features:
        return features(self.basis, self.runtime)

    def _forget(self) -> None:
        """Drop all that was worked out from the basis's cells."""
        self._baselines = np.full((len(self.sample), 2), np.nan)
        self._fits: dict[int, tuple[bytes, tuple[FittedFamily | None, Floats, Floats]]] = {}
        self._local = threading.local()
        self.__dict__.pop("_features", None)

    def _new_workspace(self, query: Query) -> Workspace:
        return new_workspace(query, self.basis, self.thresholds.term_cost, self._baselines)

    def _residuals(self, children: Ints, parents: Ints) -> list[tuple[Floats, Floats]]:
        families = list(zip(children.tolist(), parents, strict=True))
        return self.runtime.map(lambda family: self._fitted(*family)[1:], families)

    def _fitted(self, child: int, parents: Ints) -> tuple[FittedFamily | None, Floats, Floats]:
        """The family, and its residuals in the mean and the spread. Each child's last is kept."""
        parents = np.sort(parents[parents >= 0])
        key, known = self._fits.get(child, (None, None))
        if known is None or key != parents.tobytes():
            if not hasattr(self._local, "fit"):
                self._local.fit = self._new_workspace(new_query())
                self._local.fit.state[KEEP] = 1
                self._local.callback = compiled(family_evidence, self._local.fit)
            fit = self._local.fit
            fit.query.sizes[:] = child, len(parents), len(parents)
            fit.query.members[: len(parents)] = parents
            if call(*self._local.callback[:2]) > IMPOSSIBLE:
                means = min(self.basis.predictors[child], _MOST_RESIDUALS)
                spreads = 2 if self.basis.kinds[child] == CONTINUOUS else 1
                known = fitted_family(fit), fit.slopes[:means].copy(), fit.slopes[1:spreads].copy()
            else:
                known = None, np.zeros_like(fit.slopes[:1]), np.zeros_like(fit.slopes[:0])
            self._fits[child] = parents.tobytes(), known
        return known
