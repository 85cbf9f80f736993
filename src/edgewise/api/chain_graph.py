"""The public result of the layers engine."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, Unpack, overload

import pandas as pd

from edgewise.api.keywords import NewSampleKeywords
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
from edgewise.layers.model.new_samples import Observations, read_evidence
from edgewise.layers.model.record import ChainModel, Estimate
from edgewise.layers.model.storage import write_model
from edgewise.report.folder import MODEL_FILE, Writers

Sources = Mapping[str, object]


@dataclass(frozen=True, repr=False, eq=False)
class ChainGraph:
    """A fitted chain of layers, from `learn_layers` or `load`.

    Queries take a layer's name, a variable's (`layer:name` if two layers share it), or a list.
    docs/layers-queries.md explains them.

    Attributes:
        network: Its `Network`, with the edges, tables, notes, figures and exports.

    Examples:
        >>> files = {name: f"genetic/{name}.csv" for name in ("snps", "genes", "traits")}
        >>> chain = ew.learn_layers(files)
        >>> chain.predict({"snps": "genetic/snps.csv"}, "traits").shape
        (400, 4)
        >>> strongest = chain.effects("snps", "genes", top=3)
        >>> strongest[["source", "target", "total_effect"]].shape
        (3, 3)
    """

    model: ChainModel
    network: Network

    def __post_init__(self) -> None:
        self.network.files = self.files

    @property
    def edges(self) -> pd.DataFrame:
        """The frame behind edges.csv."""
        return self.network.edges

    @overload
    def predict(
        self,
        data: Sources,
        layer: str,
        *,
        return_std: Literal[False] = False,
        estimate: Estimate | None = None,
        **reading: Unpack[NewSampleKeywords],
    ) -> pd.DataFrame: ...
    @overload
    def predict(
        self,
        data: Sources,
        layer: str,
        *,
        return_std: Literal[True],
        estimate: Estimate | None = None,
        **reading: Unpack[NewSampleKeywords],
    ) -> tuple[pd.DataFrame, pd.DataFrame]: ...
    def predict(
        self,
        data: Sources,
        layer: str,
        *,
        return_std: bool = False,
        estimate: Estimate | None = None,
        **reading: Unpack[NewSampleKeywords],
    ) -> pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]:
        """Predict one layer from any others, in the data's units.

        Args:
            data: The known layers, as frames or paths by name. Variables are matched by name.
            layer: The layer to predict.
            return_std: Give the standard deviations too.
            estimate: Use the network's "refitted" or "shrunk" weights in place of the predictors.
            **reading: `covariates` if the fit had them, `id_map`, and how to read the files.

        Returns:
            The expected values, with a row for each sample. With `return_std`, a pair of frames.
        """
        target = self.model.layer(layer).name
        evidence = self._evidence(data, **reading)
        means, deviations = prediction.predict(
            self.model, evidence, target, with_deviations=return_std, estimate=estimate
        )
        return means if deviations is None else (means, deviations)

    def log_likelihood(
        self,
        data: Sources,
        *,
        estimate: Estimate | None = None,
        **reading: Unpack[NewSampleKeywords],
    ) -> "pd.Series[float]":
        """Score samples under the model.

        Args:
            data: The known layers, as frames or paths by name. Variables are matched by name.
            estimate: Use the network's "refitted" or "shrunk" weights.
            **reading: `covariates` if the fit had them, `id_map`, and how to read the files.

        Returns:
            Each sample's log density, given a first layer that was only conditioned on.
        """
        evidence = self._evidence(data, **reading)
        return prediction.log_likelihood(self.model, evidence, estimate=estimate)

    def sample(
        self,
        given: Sources | int,
        *,
        seed: int = 0,
        estimate: Estimate | None = None,
        **reading: Unpack[NewSampleKeywords],
    ) -> dict[str, pd.DataFrame]:
        """Draw from the model.

        Args:
            given: The known layers of some samples, or a number of new samples.
            seed: The seed of the draws.
            estimate: Use the network's "refitted" or "shrunk" weights.
            **reading: `covariates` if the fit had them, `id_map`, and how to read the files.

        Returns:
            A frame for each layer that was not given.
        """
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
        """List direct and total effects, per unit of the source.

        Args:
            source: The variables or the layer that act.
            target: Those of a later layer that respond.
            top: The most rows to give.
            estimate: Use the network's "refitted" or "shrunk" weights.

        Returns:
            A row for each linked pair, strongest first.
        """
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
        """Split total effects among what lies in between. Nothing is tested; see `paths`.

        Args:
            source: The variables or the layer that act.
            target: Those of a later layer that respond.
            by: Split by "variable" or by "module".
            through: The layer in between, if there are several.
            top: The most rows to give.
            estimate: Use the network's "refitted" or "shrunk" weights.

        Returns:
            A row for each source, mediator and target, with its `effect` and its `share`.
        """
        return mediation(
            self.model, source, target, by=by, through=through, top=top, estimate=estimate
        )

    def paths(self, top: int = 100) -> pd.DataFrame:
        """List the tested source → mediator → target paths.

        Args:
            top: The most rows to give.

        Returns:
            The strongest rows of paths.csv.
        """
        check_whole("top", top, 1)
        return self.network.tables["paths"].head(top).copy()

    def modules(self, layer: str) -> "pd.Series[int]":
        """Find the Louvain communities of a layer's network.

        Args:
            layer: The layer's name.

        Returns:
            Each variable's module: 1 is the largest, and 0 holds those without an edge.
        """
        fitted = self.model.layer(layer)
        return pd.Series(modules(fitted.weights().precision), fitted.names, name="module")

    def moralized(self, *, estimate: Estimate = "refitted") -> MoralGraph:
        """Join the parents of each connected part of a layer, and drop all directions.

        Args:
            estimate: Use the network's "refitted" or "shrunk" weights.

        Returns:
            The moral graph, with its `edges`, `families` and `neighbours(names)`.
        """
        return MoralGraph(self.model, estimate)

    def independent(self, first: Names, second: Names, given: Names = ()) -> bool:
        """Read a conditional independence from the graph.

        Args:
            first: Some variables, or a layer.
            second: Others.
            given: Those to condition on.

        Returns:
            Whether the graph implies that the first two are independent given the third.
        """
        return self._moral.independent(first, second, given)

    @property
    def files(self) -> Writers:
        """What a result folder holds besides the network's own files."""
        return {MODEL_FILE: partial(write_model, self.model)}

    def save(self, path: str | Path) -> None:
        """Write the result folder with the model, which `load` opens.

        Args:
            path: The folder.
        """
        self.network.save(path)

    def __repr__(self) -> str:
        return repr(self.network)

    def _repr_html_(self) -> str:
        return self.network._repr_html_()

    @cached_property
    def _moral(self) -> MoralGraph:
        return self.moralized()

    def _evidence(
        self, data: Sources, covariates: object = None, id_map: object = None, **settings: object
    ) -> Observations:
        options = split_settings(settings, ReadOptions)[0]
        return read_evidence(self.model, data, covariates, id_map, options)
