"""The scans of a study, each made once: of a layer on a later one, and on that one's factors."""

from typing import Literal

import numpy as np

from edgewise.arrays import Ints
from edgewise.layers.adjustment.ancestry import spaced
from edgewise.layers.adjustment.record import Term
from edgewise.layers.evidence.associations import Associations, Pairing, associate
from edgewise.layers.evidence.multiplicity import statistics_at, statistics_of
from edgewise.layers.study.cohort import Cohort
from edgewise.layers.thresholds import THRESHOLDS
from edgewise.runtime.executor import Runtime

# The targets: a layer's variables given its factors or without them, those factors, or its sums.
View = Literal["adjusted", "plain", "factors", "sums"]


class Mapper:
    def __init__(self, cohort: Cohort, fdr: float, runtime: Runtime) -> None:
        self.cohort, self.fdr, self.runtime = cohort, fdr, runtime
        self._found: dict[tuple[str, str, View], Associations] = {}

    def pairing(self, source: str, target: str, view: View = "adjusted") -> Pairing:
        """On all the samples that have both layers.

        A factor of a layer in between is not held fixed, since an effect may run through it.
        """
        cohort, samples = self.cohort, self.cohort.having(source, target)
        first, last = cohort.blocks[source], cohort.blocks[target]
        own, held = last.adjustment.on(samples), {source, *cohort.ancestors(source)}
        adjustment = own.without_factors(held | {target} if view == "adjusted" else held)
        if view == "factors":
            values, near = own.blocks[Term("factors", target)].T, None
        elif view == "sums":
            parts = np.flatnonzero(last.summing().any(axis=0))
            values = last.summing()[:, parts] @ np.nan_to_num(
                last.values(parts, samples, adjustment)
            )
            near = None
        else:
            values = last.values(np.arange(last.size), samples, adjustment)
            near = cohort.near.get((source, target))
        rows = adjustment.unit_residuals(values)
        return Pairing(first.on(samples), rows, adjustment, first.layer.genotypes, near)

    def associations(self, source: str, target: str, view: View = "adjusted") -> Associations:
        if (source, target, view) not in self._found:
            with self.runtime.stage(f"scanning {source} for {target}"):
                pairing = self.pairing(source, target, view)
                self._found[source, target, view] = associate(pairing, self.fdr, self.runtime)
        return self._found[source, target, view]

    def known(self, source: str, target: str, view: View = "adjusted") -> Associations | None:
        return self._found.get((source, target, view))

    def has_factors(self, name: str) -> bool:
        return Term("factors", name) in self.cohort.blocks[name].adjustment.blocks

    def inflation(self, name: str) -> float:
        """Genomic control for the pairs inside a layer (Devlin and Roeder, 1999).

        Where there are factors there are weaker ones too, which relate most pairs a little. In a
        narrow layer, so may the network itself.
        """
        block = self.cohort.blocks[name]
        if not self.has_factors(name) or block.size < block.present.sum():
            return 1.0
        adjustment = block.adjustment.on(block.present)
        rows = adjustment.unit_residuals(block.on(block.present).read(spaced(block.size, 400)))
        pairs = statistics_of((rows @ rows.T)[np.triu_indices(len(rows), 1)], adjustment.freedom)
        ratio = float(np.median(pairs) / statistics_at(np.array(0.5)))
        return float(max(ratio, 1.0) ** THRESHOLDS.control_power)

    def sources(self, name: str) -> Ints:
        """The layer's variables that any scan so far has found to move something."""
        found = [each.sources for (source, *_), each in self._found.items() if source == name]
        return np.unique(np.concatenate([np.empty(0, np.int64), *found]))

    def scan_all(self) -> None:
        """Every scan that the result draws on."""
        blocks = self.cohort.blocks
        for name, block in blocks.items():
            for parent in block.parents:
                if blocks[parent].layer.genotypes:
                    self.associations(parent, name)
                if self.has_factors(name):
                    self.associations(parent, name, "factors")
        for first, middle, last in self.cohort.triples():
            self.associations(first, middle)
            self.associations(first, last)
            if blocks[last].sums():
                self.associations(first, last, "sums")
