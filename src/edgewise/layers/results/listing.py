"""What the tables are made from, and how they name things."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from edgewise.arrays import Array, Floats, Ints
from edgewise.layers.evidence.mapping import Mapper
from edgewise.layers.evidence.multiplicity import correlations_at
from edgewise.layers.fitting import Chain
from edgewise.layers.model.modules import NO_MODULE, modules
from edgewise.layers.model.names import labels
from edgewise.layers.model.record import ChainModel
from edgewise.layers.options import LayersOptions
from edgewise.layers.study.cohort import Cohort
from edgewise.layers.study.variants import linked_variants
from edgewise.layers.thresholds import THRESHOLDS
from edgewise.runtime.executor import Runtime

# A credible set is drawn from the variants with at least this r².
_WIDEST_R2 = 0.2


@dataclass(frozen=True)
class Listing:
    """Variables go by their place in the cohort's layer. `kept` says which the model has."""

    mapper: Mapper
    chain: Chain
    model: ChainModel
    kept: dict[str, Ints]
    options: LayersOptions

    @property
    def cohort(self) -> Cohort:
        return self.mapper.cohort

    @property
    def runtime(self) -> Runtime:
        return self.mapper.runtime

    def places(self, layer: str, variables: Ints) -> Ints:
        """In the model's layer."""
        return np.searchsorted(self.kept[layer], variables)

    def names(self, layer: str, variables: Ints) -> Array:
        names = (
            self.cohort.blocks[layer].layer.variables.index[variables].to_numpy(object, copy=True)
        )
        known = np.isin(variables, self.kept[layer])
        names[known] = self._labels[layer][self.places(layer, variables[known])]
        return names

    def spans(self, layer: str, variables: Ints) -> Floats:
        """One standard unit, in the data's units."""
        return self._spans[layer][self.places(layer, variables)]

    def locations(self, layer: str, variables: Ints) -> dict[str, Array]:
        own = self.cohort.blocks[layer].layer.variables.iloc[variables]
        own = own.reindex(columns=["chromosome", "position"])
        return {
            "chromosome": own["chromosome"].to_numpy(object),
            "position": own["position"].to_numpy(np.float64, na_value=np.nan),
        }

    @cached_property
    def linked(self) -> dict[str, pd.DataFrame]:
        """For each layer of genotypes, the variants in linkage with those that were found."""
        linked = {}
        for name, block in self.cohort.blocks.items():
            if block.layer.genotypes:
                leads = np.union1d(self.chain.with_edges(name), self.mapper.sources(name))
                chance = correlations_at(np.array(2 * np.log(block.size)), block.present.sum()) ** 2
                least = min(max(_WIDEST_R2, float(chance)), 0.5)
                with self.runtime.stage("finding proxies"):
                    linked[name] = linked_variants(block.layer, leads, least, self.runtime)
        return linked

    def locus(self, layer: str, variable: int) -> Ints:
        """The variable, and any variants of its locus."""
        if layer not in self.linked:
            return np.array([variable])
        lead, other, r = (self.linked[layer][key].to_numpy() for key in ("lead", "other", "r"))
        own = slice(*np.searchsorted(lead, [variable, variable + 1]))
        return np.asarray(np.r_[variable, other[own][r[own] ** 2 >= THRESHOLDS.locus_r2]])

    def modules(self, layer: str) -> Ints:
        return self._modules[layer]

    def cis_window(self, source: str, target: str) -> float | None:
        if (near := self.cohort.near.get((source, target))) is None:
            return None
        given = self.options.cis_window
        return given or near.window(self.mapper.associations(source, target).search.weights)

    def in_cis(self, source: str, target: str, sources: Ints, targets: Ints) -> Floats:
        """1 or 0 for each pair, and NaN where a position is not known."""
        if (window := self.cis_window(source, target)) is None:
            return np.full(len(sources), np.nan)
        near = self.cohort.near[source, target]
        distances = np.abs(near.sources[sources] - near.targets[targets])
        return np.where(np.isnan(distances), np.nan, distances <= window)

    @cached_property
    def _labels(self) -> dict[str, pd.Index]:
        return labels(self.model)

    @cached_property
    def _modules(self) -> dict[str, Ints]:
        return {
            name: modules(layer.refitted.precision)
            if layer.refitted
            else np.full(layer.size, NO_MODULE)
            for name, layer in self.model.layers.items()
        }

    @cached_property
    def _spans(self) -> dict[str, Floats]:
        return {name: layer.units.spans() for name, layer in self.model.layers.items()}


def joined(owners: Ints, names: Array, count: int, most: int | None = None) -> list[str | None]:
    """For each owner, its first names in one text."""
    lists: list[list[str]] = [[] for _ in range(count)]
    for owner, name in zip(owners.tolist(), names.tolist(), strict=True):
        lists[owner].append(name)
    return [", ".join(each[:most]) or None for each in lists]


def stacked(frames: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    """The frames' rows under these columns, of which any may be absent or empty in a frame."""
    filled = [frame.dropna(axis=1, how="all") for frame in frames if len(frame)]
    return pd.concat(filled or [pd.DataFrame()], ignore_index=True).reindex(columns=columns)
