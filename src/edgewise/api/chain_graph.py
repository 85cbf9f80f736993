"""The public result of the layers engine."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal, overload

import pandas as pd

from edgewise.api.network import Network
from edgewise.api.settings import split_settings
from edgewise.checks import check_whole
from edgewise.data.options import ReadOptions
from edgewise.layers.model import prediction
from edgewise.layers.model.effects import MOST_ROWS, effects
from edgewise.layers.model.mediation import Split, mediation
from edgewise.layers.model.modules import modules
from edgewise.layers.model.moral import MoralGraph
from edgewise.layers.model.names import Names
from edgewise.layers.model.new_samples import Evidence, read_evidence
from edgewise.layers.model.record import ChainModel, Estimate
from edgewise.layers.model.storage import write_model
from edgewise.report.folder import MODEL_FILE, Writers

Sources = Mapping[str, object]


@dataclass(frozen=True, repr=False, eq=False)
class ChainGraph:
    """A fitted chain of layers. `network` has its edges, notes, figures and exports.

    Queries take a layer's name, a variable's (`layer:name` if two layers share it), or a list.
    New data are frames or paths by layer, with `covariates` if the fit had them; `id_map` and the
    settings for reading files are those of `learn_layers`. `estimate` is "refitted" or "shrunk".
    """

    model: ChainModel
    network: Network

    def __post_init__(self) -> None:
        self.network.files = self.files

    @property
    def edges(self) -> pd.DataFrame:
        return self.network.edges

    @overload
    def predict(
        self, data: Sources, layer: str, *, return_std: Literal[False] = False, **settings: Any
    ) -> pd.DataFrame: ...
    @overload
    def predict(
        self, data: Sources, layer: str, *, return_std: Literal[True], **settings: Any
    ) -> tuple[pd.DataFrame, pd.DataFrame]: ...
    def predict(
        self,
        data: Sources,
        layer: str,
        *,
        return_std: bool = False,
        estimate: Estimate | None = None,
        **reading: Any,
    ) -> pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]:
        """A layer's expected values given any others, and with `return_std` their spread."""
        target = self.model.layer(layer).name
        evidence = self._evidence(data, **reading)
        means, deviations = prediction.predict(
            self.model, evidence, target, with_deviations=return_std, estimate=estimate
        )
        return means if deviations is None else (means, deviations)

    def log_likelihood(
        self, data: Sources, *, estimate: Estimate | None = None, **reading: Any
    ) -> "pd.Series[float]":
        """Each sample's log density, given a first layer that was only conditioned on."""
        evidence = self._evidence(data, **reading)
        return prediction.log_likelihood(self.model, evidence, estimate=estimate)

    def sample(
        self,
        given: Sources | int,
        *,
        seed: int = 0,
        estimate: Estimate | None = None,
        **reading: Any,
    ) -> dict[str, pd.DataFrame]:
        """Draw the other layers for the samples given, or all layers for a number of new ones."""
        if isinstance(given, Mapping):
            evidence = self._evidence(given, **reading)
        else:
            evidence = prediction.no_evidence(self.model, given)
        return prediction.sample(self.model, evidence, seed=seed, estimate=estimate)

    def effects(
        self,
        source: Names,
        target: Names,
        *,
        top: int = MOST_ROWS,
        estimate: Estimate = "refitted",
    ) -> pd.DataFrame:
        """Direct and total effects per unit of the source, a row per pair, strongest first."""
        return effects(self.model, source, target, top=top, estimate=estimate)

    def mediation(
        self,
        source: Names,
        target: Names,
        *,
        by: Split = "variable",
        through: str | None = None,
        top: int = MOST_ROWS,
        estimate: Estimate = "refitted",
    ) -> pd.DataFrame:
        """Total effects split by the variables or modules of a layer in between."""
        return mediation(
            self.model, source, target, by=by, through=through, top=top, estimate=estimate
        )

    def paths(self, top: int = 100) -> pd.DataFrame:
        """The strongest source → mediator → target paths."""
        check_whole("top", top, 1)
        return self.network.tables["paths"].head(top).copy()

    def modules(self, layer: str) -> "pd.Series[int]":
        """Each variable's module: 1 is the largest, and 0 holds those without an edge."""
        fitted = self.model.layer(layer)
        return pd.Series(modules(fitted.weights().precision), fitted.names, name="module")

    def moralized(self, *, estimate: Estimate = "refitted") -> MoralGraph:
        return MoralGraph(self.model, estimate)

    def independent(self, first: Names, second: Names, given: Names = ()) -> bool:
        """Whether the graph implies that the two are independent given the rest named."""
        return self._moral.independent(first, second, given)

    @property
    def files(self) -> Writers:
        """What a result folder holds besides the network's own files."""
        return {MODEL_FILE: partial(write_model, self.model)}

    def save(self, path: str | Path) -> None:
        """Write the result folder, which `edgewise.load` opens."""
        self.network.save(path)

    def __repr__(self) -> str:
        return repr(self.network)

    def _repr_html_(self) -> str:
        return self.network._repr_html_()

    @cached_property
    def _moral(self) -> MoralGraph:
        return self.moralized()

    def _evidence(
        self, data: Sources, covariates: object = None, id_map: object = None, **settings: Any
    ) -> Evidence:
        options = split_settings(settings, ReadOptions)[0]
        return read_evidence(self.model, data, covariates, id_map, options)
