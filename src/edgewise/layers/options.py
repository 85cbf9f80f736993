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
    """How to learn a chain graph. Each field's docstring is its flag's help."""

    graph: str | None = None
    """Links among the layers, as in "snps->genes,genes->traits". By default, a chain as given,
    in which a first layer of genotypes is a parent of all the others."""
    fdr: float = 0.05
    """The share of the reported edges of each kind, and of the paths, that may be false."""
    factors: int | Mapping[str, int] | None = None
    """Hidden factors to adjust for: one number, or one per layer. By default, those found."""
    cis_window: float | None = None
    """What counts as cis, in the units of the positions. By default, learned from the eQTLs."""
    orient: bool = False
    """Add a table of the directions that variants anchor inside each layer."""
    fit_root: bool = False
    """Fit the own network of each layer without parents too."""
    bootstrap: int = 0
    """The number of resamples behind each edge's selection frequency."""
    alpha_within: Penalty = None
    """The penalty on edges inside a layer: one number, or one per layer. By default, chosen."""
    alpha_between: Penalty = None
    """The penalty on edges into a layer: one number, or one per layer. By default, chosen."""
    selection: Selection = "ebic"
    """How penalties are chosen: extended BIC, held-out likelihood or cross-validation."""
    folds: int = 5
    """The number of folds in cross-validation. A held-out set is one such fold."""
    gamma: float = 1.0
    """Extended BIC's γ. Lower values choose smaller penalties, which propose more edges."""
    refit: bool = True
    """Drop the edges that a refit without penalties does not support, and report its weights."""
    weights: Predictor = "auto"
    """The network's weights to predict with. auto: a predictor that is fitted for the purpose."""
    em: bool = True
    """Use samples that lack a layer, through EM. Otherwise a layer's fit leaves them out."""
    min_maf: float = 0.01
    """Leave out variants with a lower minor-allele frequency. 0 keeps all that vary."""
    transform: Transformation = "auto"
    """What is done to the values. auto takes logs of skewed ones and pulls in outliers."""
    ancestry_components: int | None = None
    """Genotype principal components to adjust for. By default, those that show structure."""
    proxy_r2: float = 0.8
    """The r² from which a SNP is listed as another's proxy."""
    solver: str = "auto"
    """The solver: auto, column, joint, alternating or block."""
    tol: float = 1e-4
    """The relative subgradient at which a fit stops."""
    seed: int = 0
    """Seeds the folds and the resamples."""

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
