"""GCT 1.2 and 1.3: genes in rows, after two lines that give the version and the size."""

from dataclasses import replace

from edgewise.data.formats.sheet import Row
from edgewise.data.grid import Grid
from edgewise.messages import InputError


def gct_grid(grid: Grid, sizes: Row) -> Grid:
    """The genes' names and descriptions and the samples, without any other annotation."""
    counts = " ".join(sizes).split()
    if len(counts) < 2 or not all(map(str.isdecimal, counts)):
        raise InputError(f"{grid.origin} is corrupt: its second line does not give its size.")
    genes, samples, *extra = map(int, counts)
    about_genes, about_samples = extra if len(extra) == 2 else (1, 0)
    found = grid.rows - about_samples, len(grid.names) - 1 - about_genes
    if found != (genes, samples):
        raise InputError(
            f"{grid.origin} is truncated or corrupt: it declares {genes:,} genes × {samples:,} "
            f"samples, and holds {found[0]:,} × {found[1]:,}."
        )
    worded = [1] if about_genes else []
    kept = [0, *worded, *range(1 + about_genes, len(grid.names))]
    return replace(
        grid,
        names=["gene", *["Description"] * len(worded), *grid.names[1 + about_genes :]],
        columns=[grid.columns[at][about_samples:] for at in kept],
        rows=genes,
        place=lambda row: grid.place(row + about_samples),
    )
