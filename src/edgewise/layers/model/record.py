"""The record of a fitted chain. It holds no sample's data."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
import scipy.sparse as sp

from edgewise.arrays import Bools, Floats, Ints
from edgewise.layers.model.units import Units
from edgewise.messages import InputError, resolve_name

Estimate = Literal["refitted", "shrunk"]


@dataclass(frozen=True)
class Parameters:
    """One layer's Λ, and its Θ from each parent layer by name, in standard units."""

    precision: sp.csr_array
    thetas: dict[str, sp.csr_array] = field(default_factory=dict)


@dataclass(frozen=True)
class CovariateTerm:
    """One column of the covariates' design: a number, or with a `level` that level's indicator.

    The column is the value less `centre`, or 0 if missing. `levels` has all that were seen.
    """

    covariate: str
    centre: float
    level: str | None = None
    levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ancestry:
    """Principal components of a genotype layer: (calls − centre) @ loadings, for `variables`."""

    layer: str
    variables: pd.DataFrame
    centre: Floats
    loadings: Floats

    def scores(self, calls: Floats) -> Floats:
        return weighted_sums(calls - self.centre, self.loadings)


@dataclass(frozen=True)
class Scores:
    """A layer's depth or hidden factors, as weighted sums of what earlier columns leave of it.

    `coefficients` are the variables' intercepts, and their slopes on those columns of the design.
    """

    kind: Literal["depth", "factors"]
    coefficients: Floats
    weights: Floats

    @property
    def width(self) -> int:
        return int(self.weights.shape[1])

    def of(self, mapped: Floats, design: Floats) -> Floats:
        """For samples in rows, with each variable through its curve."""
        slopes = self.coefficients[1:]
        left = mapped - self.coefficients[0] - design[:, : len(slopes)] @ slopes
        return weighted_sums(left, self.weights)


def weighted_sums(deviations: Floats, weights: Floats) -> Floats:
    """For samples in rows. One with missing values is scaled up for the weights that it lacks."""
    missing = np.isnan(deviations)
    if not missing.any():
        return deviations @ weights
    squares = weights**2
    share = ~missing @ squares / squares.sum(axis=0)
    return np.asarray(np.where(missing, 0, deviations) @ weights / np.where(share > 0, share, 1))


@dataclass(frozen=True)
class Totals:
    """One layer's total effects on a later one, estimated by regression, in standard units.

    `weights` are the effects in standard deviations that include the hidden factors' part.
    """

    cells: Ints
    effects: Floats
    errors: Floats
    weights: Floats

    def find(self, rows: Ints, columns: Ints) -> Ints:
        """Where these pairs are listed, or -1."""
        keys = pd.Index(self.cells[0].astype(np.int64) << 32 | self.cells[1])
        return np.asarray(keys.get_indexer(pd.Index(rows.astype(np.int64) << 32 | columns)))


@dataclass(frozen=True)
class Predictor:
    """A layer from some earlier ones, in standard units with the factors' part left in:

        [1, design] @ slopes + trust × the network's means + x @ sparse + x @ basis @ loadings

    x has the `inputs` of each given layer in turn. `spreads` are the variances of x @ basis.
    """

    inputs: dict[str, Ints]
    slopes: Floats
    sparse: sp.csr_array
    basis: Floats
    loadings: Floats
    spreads: Floats
    variances: Floats
    trust: Floats

    def moments(self, x: Floats, design: Floats, network: Floats) -> tuple[Floats, Floats]:
        """Means and variances for samples in rows. Where inputs are missing, those that are
        correlated with them stand in, and the variance grows by what is lost."""
        missing = np.isnan(x)
        x, variances = np.where(missing, 0, x), np.tile(self.variances, (len(x), 1))
        scores = x @ self.basis
        if missing.any():
            squares = np.square(self.basis, dtype=np.float64)
            apart = np.maximum(squares.sum(axis=0), 1e-300)
            share = ~missing @ squares / apart
            gain = self.spreads / (share * self.spreads + (1 - share) * apart + 1e-300)
            scores *= gain
            variances += (
                self.spreads * (1 - share * gain)
            ) @ self.loadings**2 + missing @ self.sparse**2
        means = self.slopes[0] + design @ self.slopes[1:] + x @ self.sparse + scores @ self.loadings
        return means + self.trust * network, variances


@dataclass(frozen=True)
class Sum:
    """A variable that was set aside as constant + Σ weights × `parts`, in the data's units."""

    parts: Ints
    weights: Floats
    constant: float
    correlations: Floats

    def deviation(self, deviations: Floats) -> Floats:
        """From rows of the parts' standard deviations."""
        scaled = deviations * self.weights
        return np.asarray(np.sqrt(np.maximum(np.vecdot(scaled @ self.correlations, scaled), 0)))


@dataclass(frozen=True)
class FittedLayer:
    """A layer's variables (as in Layer.variables), units and weights.

    A first layer that was only conditioned on has no weights. `preferred` names the estimate
    that a query uses unless told. `totals` are by the layer that they come from.
    """

    name: str
    variables: pd.DataFrame
    units: Units
    genotypes: bool = False
    refitted: Parameters | None = None
    shrunk: Parameters | None = None
    preferred: Estimate = "refitted"
    scores: tuple[Scores, ...] = ()
    totals: dict[str, Totals] = field(default_factory=dict)
    predictors: tuple[Predictor, ...] = ()
    sums: dict[str, Sum] = field(default_factory=dict)

    @property
    def names(self) -> pd.Index:
        return self.variables.index

    @property
    def size(self) -> int:
        return len(self.variables)

    @property
    def parents(self) -> tuple[str, ...]:
        return tuple(self.refitted.thetas) if self.refitted else ()

    def weights(self, estimate: Estimate | None = "refitted") -> Parameters:
        """The weights of one estimate; None is the preferred one."""
        estimates = {"refitted": self.refitted, "shrunk": self.shrunk}
        weights = estimates[resolve_name(estimate or self.preferred, estimates, "estimate")]
        if weights is None:
            raise root_needed(self.name)
        return weights


@dataclass(frozen=True)
class ChainModel:
    """Layers by name, parents before children.

    The design has the `covariates`, the `ancestry` scores, and then each layer's own `scores`.
    """

    layers: dict[str, FittedLayer]
    covariates: tuple[CovariateTerm, ...] = ()
    ancestry: Ancestry | None = None

    @property
    def design_width(self) -> int:
        return self.known_width + sum(scores.width for _, scores, _ in self.score_columns())

    @property
    def known_width(self) -> int:
        return len(self.covariates) + (self.ancestry.loadings.shape[1] if self.ancestry else 0)

    def score_columns(self) -> Iterator[tuple[str, Scores, slice]]:
        """Each layer's depth and factors, with their place in the design."""
        start = self.known_width
        for layer in self.layers.values():
            for scores in layer.scores:
                yield layer.name, scores, slice(start, start := start + scores.width)

    def without_factors(self, design: Floats) -> Floats:
        """The design with every hidden factor at its mean."""
        design = design.copy()
        for _, scores, columns in self.score_columns():
            if scores.kind == "factors":
                design[:, columns] = 0
        return design

    def acting(self, name: str, estimate: Estimate | None = "refitted") -> Bools:
        """Which of a layer's variables have an edge into another layer."""
        acting = np.zeros(self.layers[name].size, bool)
        for child in self.children(name):
            acting[child.weights(estimate).thetas[name].nonzero()[0]] = True
        return acting

    def layer(self, name: str) -> FittedLayer:
        return self.layers[resolve_name(name, self.layers, "layer")]

    def children(self, name: str) -> list[FittedLayer]:
        return [layer for layer in self.layers.values() if name in layer.parents]

    def ancestral(self, names: Iterable[str]) -> list[FittedLayer]:
        """These layers and all their ancestors, in order."""
        wanted = set(names)
        for layer in reversed(self.layers.values()):
            if layer.name in wanted:
                wanted.update(layer.parents)
        return [layer for layer in self.layers.values() if layer.name in wanted]


def root_needed(name: str) -> InputError:
    return InputError(
        f"This needs the network inside {name!r}, a first layer that was only conditioned on. "
        "Fit again with --fit-root (fit_root=True)."
    )
