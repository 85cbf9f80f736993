"""edgewise layers."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import edgewise
from edgewise.cli.flags import LayerReading, Names, Output, Running, files, given, numbers, pairs
from edgewise.cli.terminal import show_result


def layers(
    *sources: Annotated[str, Parameter(name="NAME=FILE")],
    output: Output,
    graph: str | None = None,
    covariates: Path | None = None,
    positions: tuple[Path, ...] = (),
    labels: Path | None = None,
    fdr: float | None = None,
    factors: Names = (),
    kinship: Path | None = None,
    cis_window: float | None = None,
    orient: bool = False,
    fit_root: bool = False,
    bootstrap: int | None = None,
    alpha_within: Names = (),
    alpha_between: Names = (),
    selection: Literal["ebic", "holdout", "cv"] | None = None,
    folds: int | None = None,
    gamma: float | None = None,
    no_refit: bool = False,
    weights: Literal["auto", "refitted", "shrunk"] | None = None,
    no_em: bool = False,
    min_maf: float | None = None,
    transform: Literal["auto", "none", "log", "rank"] | None = None,
    ancestry_components: int | None = None,
    proxy_r2: float | None = None,
    solver: str | None = None,
    tol: float | None = None,
    reading: LayerReading | None = None,
    running: Running | None = None,
) -> None:
    """Fit a chain graph such as SNPs → genes → traits.

    Args:
        sources: The layers from first to last, as in snps=study.bed genes=expression.csv.
        output: The result folder.
        graph: Links among the layers, as in "a->b,a->c" (a chain, with genotypes before all).
        covariates: A table of sex, batch and the like, adjusted for in every layer.
        positions: A table of SNPs' or genes' chromosomes and positions. It can be repeated.
        labels: A table of wording to show beside the names, such as gene symbols.
        fdr: The share of the reported edges of each kind that may be false (0.05).
        factors: Hidden factors to adjust for: N, or LAYER=N for each (those that are found).
        kinship: A square table of relationships, or a list of pairs (from the genotypes).
        cis_window: How many bases apart a SNP and a gene count as cis (learned from the data).
        orient: Also direct the edges inside each layer that a SNP anchors.
        fit_root: Fit the first layer's own network too.
        bootstrap: The number of resamples behind each edge's selection frequency.
        alpha_within: The penalty inside layers: A, or LAYER=A for each (chosen from the data).
        alpha_between: The penalty between layers: A, or LAYER=A for each (chosen from the data).
        selection: How penalties are chosen (ebic).
        folds: The number of folds in cross-validation (5).
        gamma: Extended BIC's γ. Lower values choose smaller penalties (1).
        no_refit: Keep the penalised fit as it is, with the edges that a refit would drop.
        weights: The network's weights to predict with (auto: a predictor of its own).
        no_em: Leave samples that lack a layer out of that layer's fit.
        min_maf: Leave out variants with a lower minor-allele frequency (0.01).
        transform: What is done to skewed values and outliers (auto).
        ancestry_components: Genotype components to adjust for (those that show structure).
        proxy_r2: The r² from which a SNP is listed as another's proxy (0.8).
        solver: auto, column, joint, alternating or block.
        tol: The relative subgradient at which a fit stops (1e-4).
    """
    running = running or Running()
    settings = given(
        graph=graph,
        covariates=covariates,
        positions=positions,
        labels=labels,
        fdr=fdr,
        factors=_factors(factors),
        kinship=kinship,
        cis_window=cis_window,
        orient=orient,
        fit_root=fit_root,
        bootstrap=bootstrap,
        alpha_within=_by_layer(alpha_within, "--alpha-within"),
        alpha_between=_by_layer(alpha_between, "--alpha-between"),
        selection=selection,
        folds=folds,
        gamma=gamma,
        weights=weights,
        min_maf=min_maf,
        transform=transform,
        ancestry_components=ancestry_components,
        proxy_r2=proxy_r2,
        solver=solver,
        tol=tol,
    )
    settings |= {"refit": not no_refit, "em": not no_em} | (reading or LayerReading()).settings()
    chain = edgewise.learn_layers(files(sources), **settings, **running.settings(output))
    show_result(chain.network, output, quiet=running.quiet)


def _factors(texts: tuple[str, ...]) -> float | dict[str, float]:
    """Whole numbers as such. Any other is left for the options to refuse."""

    def whole(number: float) -> float:
        return int(number) if number.is_integer() else number

    counts = _by_layer(texts, "--factors")
    return (
        {name: whole(n) for name, n in counts.items()}
        if isinstance(counts, dict)
        else whole(counts)
    )


def _by_layer(texts: tuple[str, ...], flag: str) -> float | dict[str, float]:
    if len(texts) == 1 and "=" not in texts[0]:
        return numbers({flag: texts[0]}, flag)[flag]
    return numbers(pairs(texts, f"one number, or LAYER=NUMBER, after {flag}"), flag)
