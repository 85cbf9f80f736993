"""The layers engine: from a study's layers to a fitted chain graph and its result."""

import warnings
from collections.abc import Sequence

from edgewise.data.layer import CovariateTable, Layer
from edgewise.layers.adjustment.kinship import Kinship
from edgewise.layers.assembly import assemble_model
from edgewise.layers.evidence.mapping import Mapper
from edgewise.layers.fitting import fit_chain
from edgewise.layers.model.record import ChainModel
from edgewise.layers.options import LayersOptions
from edgewise.layers.results.findings import describe
from edgewise.layers.results.listing import Listing
from edgewise.layers.study.cohort import prepare
from edgewise.messages import ConvergenceWarning
from edgewise.result import Result
from edgewise.runtime.executor import Runtime


def learn(
    layers: Sequence[Layer],
    covariates: CovariateTable | None,
    options: LayersOptions,
    runtime: Runtime,
    kinship: Kinship | None = None,
) -> tuple[ChainModel, Result]:
    with runtime.stage("preparing the layers"):
        cohort = prepare(layers, covariates, options, runtime, kinship)
    mapper = Mapper(cohort, options.fdr, runtime)
    mapper.scan_all()
    chain = fit_chain(mapper, options, runtime)
    model, kept = assemble_model(mapper, chain, options)
    result = describe(Listing(mapper, chain, model, kept, options))
    for note in result.notes:
        if note.kind == "convergence":
            warnings.warn(note.message, ConvergenceWarning, stacklevel=2)
    return model, result
