"""The variables that take part in the chain, side by side in memory, and who is fitted on whom."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import scipy.sparse as sp

from edgewise.arrays import Bools, Floats, Ints
from edgewise.layers.adjustment.record import Adjustment
from edgewise.layers.model.record import Parameters
from edgewise.layers.problem import Fit
from edgewise.layers.study.cohort import Cohort
from edgewise.layers.study.roles import Scaling


@dataclass(frozen=True)
class Part:
    """A layer in the panel: all of it if it is fitted, and otherwise the variables in use.

    `variables` are positions in the layer, while `rows` and `inputs` are rows of the panel.
    `complete` marks the samples that have the layer and its parents. `active` adds those for
    which EM infers what they lack.
    """

    parents: tuple[str, ...]
    variables: Ints
    scaling: Scaling
    rows: slice
    inputs: Ints
    present: Bools
    complete: Bools
    active: Bools
    adjustment: Adjustment

    @property
    def members(self) -> Ints:
        """The rows of the outputs and then of the inputs."""
        return np.asarray(np.r_[self.rows, self.inputs], np.int64)


@dataclass(frozen=True)
class Panel:
    """`values` is variables × samples in standard units, with NaN for what was not measured."""

    parts: dict[str, Part]
    values: Floats

    def weights(self, name: str, fit: Fit) -> Parameters:
        """A fit with its Θ dealt out to the parent layers."""
        part, theta = self.parts[name], sp.coo_array(fit.theta)
        shape = (len(self.values), theta.shape[1])
        whole = sp.csr_array((theta.data, (part.inputs[theta.row], theta.col)), shape)
        thetas = {parent: whole[self.parts[parent].rows] for parent in part.parents}
        return Parameters(sp.csr_array(fit.precision), thetas)

    def missing(self, name: str) -> Bools:
        """What a layer's fit lacks of its outputs and inputs, over its active samples."""
        part = self.parts[name]
        return np.isnan(self.values)[part.members][:, part.active]


def assemble(cohort: Cohort, inputs: Mapping[str, list[Ints]]) -> Panel:
    """`inputs` has, for each fitted layer, the variables that it uses of each parent."""
    variables = {
        name: np.arange(block.size if block.fitted else 0) for name, block in cohort.blocks.items()
    }
    for name, used in inputs.items():
        for parent, own in zip(cohort.blocks[name].parents, used, strict=True):
            variables[parent] = np.union1d(variables[parent], own)
    starts = [0, *accumulate(map(len, variables.values()))]
    values = np.full((starts[-1], len(cohort.samples)), np.nan)
    parts: dict[str, Part] = {}
    for (name, block), start, stop in zip(cohort.blocks.items(), starts, starts[1:], strict=False):
        values[start:stop, block.present], scaling = block.standard(variables[name])
        if block.layer.genotypes and not block.parents:
            values[start:stop, ~block.present] = 0
        rows = [
            parts[parent].rows.start + np.searchsorted(variables[parent], own)
            for parent, own in zip(block.parents, inputs.get(name, []), strict=True)
        ]
        complete = np.isin(np.arange(len(cohort.samples)), cohort.complete(name))
        parts[name] = Part(
            block.parents,
            variables[name],
            scaling,
            slice(start, stop),
            np.concatenate([np.empty(0, np.int64), *rows]),
            block.present,
            complete,
            cohort.active[name],
            block.adjustment,
        )
    return Panel(parts, values)
