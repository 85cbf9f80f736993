"""edgewise simulate."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from edgewise.cli.flags import Output, given
from edgewise.cli.terminal import say
from edgewise.messages import InputError, listed

if TYPE_CHECKING:
    import pandas as pd

Kind = Literal["lucas", "categorical", "gaussian", "nongaussian", "mixed", "genetic"]


def simulate(
    kind: Kind,
    /,
    *,
    output: Output,
    rows: int | None = None,
    variables: int | None = None,
    degree: float | None = None,
    snps: int | None = None,
    genes: int | None = None,
    traits: int | None = None,
    seed: int = 0,
) -> None:
    """Write data with a known truth, and the truth as true_edges.csv.

    Args:
        kind: The LUCAS lung-cancer study, a random network, or a SNP → gene → trait study.
        output: The folder for the files.
        rows: The number of samples (2000; genetic: 400).
        variables: For a random network, the number of variables (30).
        degree: For a random network, the mean number of neighbours (3).
        snps: For a genetic study, the number of SNPs (500).
        genes: For a genetic study, the number of genes (60).
        traits: For a genetic study, the number of traits (4).
        seed: The seed of the graph and the sample.
    """
    from edgewise.runtime.resources import memory_bytes
    from edgewise.simulate.networks import lucas, random_network
    from edgewise.simulate.studies import genetic_study

    network = given(variables=variables, degree=degree)
    study = given(snps=snps, genes=genes, traits=traits)
    if unused := {"lucas": network | study, "genetic": network}.get(kind, study):
        raise InputError(f"A {kind} simulation has no {listed(f'--{name}' for name in unused)}.")
    width = sum(count or 0 for count in (variables, snps, genes, traits)) or 12
    if 8 * (rows or 400) * width > memory_bytes(None):
        raise InputError("So many rows and variables do not fit in this machine's memory.")
    if kind == "genetic":
        frames = genetic_study(**given(samples=rows), **study, seed=seed).files()
    elif kind == "lucas":
        frames = lucas(**given(rows=rows), seed=seed).files()
    else:
        frames = random_network(kind, **given(rows=rows), **network, seed=seed).files()
    write_new(frames, output)
    say(f"Wrote {listed(frames)} to {output}")


def write_new(frames: "dict[str, pd.DataFrame]", folder: Path) -> None:
    """Write CSV files, unless one of them would take the place of a different file."""
    from edgewise.runtime.files import replacing

    contents = {folder / name: f.to_csv(index=False).encode() for name, f in frames.items()}
    if taken := [p.name for p, text in contents.items() if p.exists() and p.read_bytes() != text]:
        raise InputError(f"{folder} already has {listed(taken)}. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in contents.items():
        with replacing(path) as scratch:
            scratch.write_bytes(text)
