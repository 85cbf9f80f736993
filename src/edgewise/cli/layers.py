"""edgewise layers."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import edgewise
from edgewise.cli.derived import changed, flags_of
from edgewise.cli.flags import LayerReadFlags, Names, Output, RunFlags, files, given, numbers, pairs
from edgewise.cli.terminal import show_result
from edgewise.layers.options import LayersOptions


@flags_of(LayersOptions)
class LayersFlags:
    covariates: Path | None = None
    """A table of sex, batch and the like, adjusted for in every layer."""
    positions: tuple[Path, ...] = ()
    """A table of SNPs' or genes' chromosomes and positions. It can be repeated."""
    labels: Path | None = None
    """A table of wording to show beside the names, such as gene symbols."""
    kinship: Path | None = None
    """A square table of relationships, or a list of pairs. By default, from the genotypes."""
    factors: Names = ()
    """Hidden factors to adjust for: N, or LAYER=N for each. By default, those found."""
    alpha_within: Names = ()
    """The penalty inside layers: A, or LAYER=A for each. By default, chosen from the data."""
    alpha_between: Names = ()
    """The penalty between layers: A, or LAYER=A for each. By default, chosen from the data."""

    def settings(self) -> dict[str, Any]:
        return changed(self) | given(
            factors=_factors(self.factors),
            alpha_within=_by_layer(self.alpha_within, "--alpha-within"),
            alpha_between=_by_layer(self.alpha_between, "--alpha-between"),
        )


def layers(
    *sources: Annotated[str, Parameter(name="NAME=FILE")],
    output: Output,
    learning: LayersFlags = LayersFlags(),
    reading: LayerReadFlags = LayerReadFlags(),
    running: RunFlags = RunFlags(),
) -> None:
    """Fit a chain graph such as SNPs → genes → traits.

    Args:
        sources: The layers from first to last, as in snps=study.bed genes=expression.csv.
        output: The result folder.
    """
    settings = learning.settings() | reading.settings() | running.settings(output)
    chain = edgewise.learn_layers(files(sources), **settings)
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
