"""edgewise predict."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import edgewise
from edgewise.cli.flags import LayerReadFlags, Output, files, given
from edgewise.cli.terminal import say
from edgewise.messages import InputError


def predict(
    folder: Path,
    /,
    *sources: Annotated[str, Parameter(name="NAME=FILE")],
    layer: str,
    output: Output,
    covariates: Path | None = None,
    std: Path | None = None,
    reading: LayerReadFlags = LayerReadFlags(),
) -> None:
    """Predict one layer from others, in the data's own units.

    Args:
        folder: The result folder of edgewise layers.
        sources: The layers that are known. Variables are matched by name.
        layer: The layer to predict.
        output: The file for the predictions: .csv, .tsv or .parquet.
        covariates: The new samples' covariates, if the model has any.
        std: A file for the predictions' standard deviations.
    """
    from edgewise.report.outputs import check_output
    from edgewise.report.spreadsheet import check_table_name, write_table
    from edgewise.runtime.files import replacing

    known = files(sources)
    chain = edgewise.load(folder)
    if not isinstance(chain, edgewise.ChainGraph):
        raise InputError(f"{folder} holds a causal result. Prediction needs edgewise layers.")
    used = [*known.values(), covariates, reading.id_map]
    for path in filter(None, (output, std)):
        used.append(check_output(path, chain.network.run, used))
        check_table_name(path)
    settings = given(covariates=covariates) | reading.settings()
    if std:
        means, deviations = chain.predict(known, layer, return_std=True, **settings)
        frames = {output: means, std: deviations}
    else:
        frames = {output: chain.predict(known, layer, **settings)}
    for path, frame in frames.items():
        with replacing(path) as scratch:
            write_table(frame.reset_index(names="sample", allow_duplicates=True), scratch)
        say(f"Wrote {len(frame):,} samples × {frame.shape[1]:,} variables to {path}")
