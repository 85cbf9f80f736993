"""The columns beside a matrix that describe its rows, and are no samples."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from edgewise.data.grid import UNNAMED, Grid, Words
from edgewise.data.headings import at_the_edges, is_variable_heading
from edgewise.data.numbers import MARKS, is_number

_ANNOTATION = re.compile(
    r"(gene|tx|transcript|probe|chrom|effective|exon|n|num)?[\W_]?"
    r"(chr(om(osome)?)?|start|end|stop|pos(ition)?|length|size|width|(bio)?type|count)"
    r"([\W_]?(pos(ition)?|name|bp|mb|cm))?\)?"
    r"|bp|[cm][mb]|\(c\)m|strand|description|name|[gp]id|counted|ref|alt|a[012]|alleles?|maf"
    r"|(entrez|locuslink|proteome|unigene|refseq|uniprot|tax)[\W_]?(gene)?[\W_]?(id)?"
    r"|cyto(band|genetic\w*)|gc([\W_]?(content|percent))?|(base|row)?[\W_]?(mean|sum|total|median)"
    r"|average|ave[\W_]?expr|sd|variance|log2?[\W_]?(fc|fold[\W_]?change|cpm)|lfcse|stat"
    r"|(adj[\W_]?)?[pq][\W_]?(val(ue)?|adj)|fdr|m/?z|rt|retention[\W_]?time|mass"
    r"|assembly#?|center|(prot|assay|panel)(lsid)?|qccode",
    re.IGNORECASE,
)
# In order of preference.
_WORDINGS = (r".*symbols?", r"(external_)?gene[\W_]?names?", r"label|name", r"description|.*title")


def sample_columns(grid: Grid, labels: int | None) -> list[int]:
    """Annotation shows by its name or its words, or stands at an edge and is unlike the samples."""
    names = grid.names
    described = {
        at
        for at, heading in enumerate(names)
        if at == labels
        or heading.startswith(UNNAMED)
        or (_ANNOTATION.fullmatch(heading) and not _is_well(heading, names))
        or is_variable_heading(heading)
    }
    columns = [at for at in range(len(names)) if at not in described]
    worded = {at for at in columns[:20] + columns[-20:] if holds_prose(grid, at)}
    if len(worded) >= min(len(columns), 40) / 2:  # Genotypes in letters, which are short.
        long = {at for at in worded if min(len(t) for t in grid.texts(at) if t not in MARKS) > 4}
        worded = long if 2 * len(long) < len(worded) else set()
    described |= worded
    columns = [at for at in columns if at not in worded]
    return _without_strangers(grid, columns, described)


def _without_strangers(grid: Grid, columns: list[int], described: set[int]) -> list[int]:
    if len(columns) < 6:
        return columns
    shapes = {at: re.sub(r"\d+", "0", grid.names[at]) for at in columns}
    counts = Counter(shapes.values())
    # Samples are named alike, or at least with a digit.
    odd = {at for at in columns if counts[shapes[at]] == 1}
    usual = [at for at in columns if at not in odd] or columns[len(columns) // 2 :][:5]
    edges = [at for at in columns if at in odd and not usual[0] <= at <= usual[-1]]
    among = max((at for at in described if at < usual[0]), default=-1)
    typical = [_profile(grid, at) for at in usual[:: max(1, len(usual) // 10)]]
    strangers = {
        at
        for at in {*edges[:20], *edges[-20:]}
        if (at < among and len(odd) < len(columns)) or _is_unlike(_profile(grid, at), typical)
    }
    return [at for at in columns if at not in strangers]


def _profile(grid: Grid, at: int) -> tuple[float, bool] | None:
    """The size of a column's numbers, and whether they are whole."""
    cells = grid.glimpse(at)
    if isinstance(cells, Words) or not len(known := cells[np.isfinite(cells)]):
        return None
    return float(np.abs(known).mean()), not (known % 1).any()


def _is_unlike(own: tuple[float, bool] | None, others: Sequence[tuple[float, bool] | None]) -> bool:
    known = [other for other in others if other]
    if own is None or not known:
        return own is not None
    sizes, wholes = zip(*known, strict=True)
    return own[1] not in wholes or not min(sizes) / 20 <= own[0] <= 20 * max(sizes)


def label_column(grid: Grid, used: set[int | None]) -> int | None:
    """The annotation that says in words what each row of a matrix is."""
    spare = [at for at in at_the_edges(len(grid.names)) if at not in used]
    named = (at for w in _WORDINGS for at in spare if re.fullmatch(w, grid.names[at], re.I))
    return next(named, None)


def _is_well(heading: str, names: Sequence[str]) -> bool:
    """A1 and A2 are alleles, unless there is an A3 as well."""
    return heading.upper() in ("A0", "A1", "A2") and (
        "A3" in names or "a3" in names or "B1" in names
    )


def holds_prose(grid: Grid, at: int) -> bool:
    if grid.is_numeric(at):
        return False
    cells = grid.cells(at)
    if not isinstance(cells, Words):
        return False
    labels = [label for label in cells.labels[:50] if label.strip() not in MARKS]
    return bool(labels) and bool(np.mean([is_number(label) for label in labels]) < 0.2)
