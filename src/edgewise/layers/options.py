"""The settings of a layers run."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from edgewise.checks import check_choice, check_number, check_whole
from edgewise.layers.solvers import SOLVERS
from edgewise.layers.study.graph import parse_links

Selection = Literal["ebic", "holdout", "cv"]
Transformation = Literal["auto", "none", "log", "rank"]
Predictor = Literal["auto", "refitted", "shrunk"]
Penalty = float | Mapping[str, float] | None


@dataclass(frozen=True, kw_only=True)
class LayersOptions:
    """How to learn a chain graph. docs/layers.md explains each setting."""

    # Links among the layers, as in "snps->genes,genes->traits". By default, a chain as given,
    # in which a first layer of genotypes is a parent of all the others.
    graph: str | None = None
    # Fit the own network of each layer without parents too.
    fit_root: bool = False
    # The penalty on edges inside a layer: one number, or one per layer name. By default, chosen.
    alpha_within: Penalty = None
    # The penalty on edges into a layer: one number, or one per layer name. By default, chosen.
    alpha_between: Penalty = None
    # How penalties are chosen: extended BIC, held-out likelihood or cross-validation.
    selection: Selection = "ebic"
    # The number of folds in cross-validation. A held-out set is one such fold.
    folds: int = 5
    # The share of the reported edges of each kind, and of the paths, that may be false.
    fdr: float = 0.05
    # Extended BIC's γ. Lower values choose smaller penalties, which propose more edges.
    gamma: float = 1.0
    # Drop the edges that a refit without penalties does not support, and report its weights.
    refit: bool = True
    # The network's weights to predict with. auto: a predictor that is fitted for the purpose.
    weights: Predictor = "auto"
    # The solver's name.
    solver: str = "auto"
    # The relative subgradient at which a fit stops.
    tol: float = 1e-4
    # The number of resamples behind each edge's selection frequency.
    bootstrap: int = 0
    # Use samples that lack a layer, through EM. Otherwise a layer's fit leaves them out.
    em: bool = True
    # Leave out variants with a lower minor-allele frequency. 0 keeps all that vary.
    min_maf: float = 0.01
    # auto: take logs of skewed values and pull in outliers. Or none, log or rank (inverse normal).
    transform: Transformation = "auto"
    # Genotype principal components to adjust for. By default, those that show population structure.
    ancestry_components: int | None = None
    # Hidden factors to adjust for: one number, or one per layer name. By default, those found.
    factors: int | Mapping[str, int] | None = None
    # What counts as cis, in the units of the positions. By default, learned from the eQTLs.
    cis_window: float | None = None
    # The r² from which a SNP is listed as another's proxy.
    proxy_r2: float = 0.8
    # Add a table of the directions that variants anchor inside each layer.
    orient: bool = False
    # Seeds the folds and the resamples.
    seed: int = 0

    @property
    def plain(self) -> bool:
        """Whether this asks for the papers' problem, with no adjustment that it does not name."""
        return not self.refit and self.alpha_within is not None

    def __post_init__(self) -> None:
        if self.graph is not None:
            parse_links(self.graph)
        for name in ("alpha_within", "alpha_between"):
            given = getattr(self, name)
            for value in given.values() if isinstance(given, Mapping) else [given]:
                if value is not None:
                    check_number(name, value, 0, inclusive=False)
        check_number("tol", self.tol, 0, 1, inclusive=False)
        if self.cis_window is not None:
            check_number("cis_window", self.cis_window, 0, inclusive=False)
        for count in self.factors.values() if isinstance(self.factors, Mapping) else [self.factors]:
            if count is not None:
                check_whole("factors", count, 0)
        check_number("fdr", self.fdr, 0, 1, inclusive=False)
        check_number("gamma", self.gamma, 0, 2)
        check_number("min_maf", self.min_maf, 0, 0.5)
        check_number("proxy_r2", self.proxy_r2, 0.5, 1)
        check_whole("folds", self.folds, 2)
        check_whole("bootstrap", self.bootstrap, 0)
        check_whole("seed", self.seed, 0)
        if self.ancestry_components is not None:
            check_whole("ancestry_components", self.ancestry_components, 0)
        check_choice("selection", self.selection, get_args(Selection))
        check_choice("transform", self.transform, get_args(Transformation))
        check_choice("weights", self.weights, get_args(Predictor))
        check_choice("solver", self.solver, SOLVERS)
