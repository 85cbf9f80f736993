"""The problem on some outputs that no candidate edge leaves, and on the candidates alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from edgewise.arrays import Floats, Ints
from edgewise.layers.problem import Penalties, Problem
from edgewise.layers.scans.products import paired


class Entries(NamedTuple):
    """Candidate entries of Θ, or of Λ on and below its diagonal."""

    rows: Ints
    columns: Ints
    values: Floats

    def take(self, chosen: Ints) -> "Entries":
        return Entries(self.rows[chosen], self.columns[chosen], self.values[chosen])


class Plan(NamedTuple):
    """Outputs in order, where Λ's blocks start and end, and each output's block of Θ."""

    members: Ints
    cuts: list[int]
    theta_blocks: Ints


@dataclass(frozen=True)
class ThetaBlock:
    """Some outputs' candidates: `entries[starts[k]:starts[k + 1]]` belong to `outputs[k]`, and
    their inputs are at the same `slots` of `inputs`."""

    outputs: Ints
    starts: Ints
    entries: slice
    inputs: Ints
    slots: Ints


class Subnetwork:
    """Outputs are numbered by their place in `members`; inputs keep their numbers.

    The candidates of Λ are sorted by row, and those of Θ by block and then by output.
    """

    def __init__(
        self, problem: Problem, penalties: Penalties, plan: Plan, pairs: Entries, links: Entries
    ) -> None:
        self.problem, self.members, self.cuts = problem, plan.members, plan.cuts
        self.size = len(self.members)
        self.rng = np.random.default_rng(0)
        self.outputs = problem.outputs[self.members]
        self.pairs = pairs.take(np.lexsort((pairs.columns, pairs.rows)))
        rows, columns, _ = self.pairs
        self.diagonal = rows == columns
        self._numbers = self._pattern()
        self.triangles = np.where(self.diagonal, 1.0, 2.0)
        self.pair_penalties = penalties.on_precision(self.members[rows], self.members[columns])
        self.covariances = paired(self.outputs, rows, self.outputs, columns)
        if problem.covariance is not None:
            self.covariances += problem.covariance[self.members[rows], self.members[columns]]

        block = plan.theta_blocks[links.columns]
        order = np.lexsort((links.rows, links.columns, block))
        self.links = links.take(order)
        self.link_penalties = penalties.on_theta(self.links.rows, self.members[self.links.columns])
        ends = np.cumsum(np.bincount(block))
        self._kept: Floats | None = None
        self._theta_blocks = [
            self._theta_block(slice(start, stop))
            for start, stop in zip(np.r_[0, ends], ends, strict=False)
            if start < stop
        ]

    def _pattern(self) -> sp.csr_array:
        """Both triangles of the candidates, with each one's number for its value."""
        rows, columns, _ = self.pairs
        numbers, off = np.arange(len(rows)), ~self.diagonal
        cells = np.r_[rows, columns[off]], np.r_[columns, rows[off]]
        return sp.csr_array((np.r_[numbers, numbers[off]], cells), (self.size, self.size))

    def symmetric(self, values: Floats) -> sp.csr_array:
        """The matrix with these values at Λ's candidates."""
        pattern = self._numbers
        parts = values[pattern.data], pattern.indices.copy(), pattern.indptr.copy()
        matrix = sp.csr_array(parts, pattern.shape)
        matrix.eliminate_zeros()
        return matrix

    def theta_blocks(self) -> Iterator[tuple[ThetaBlock, Floats]]:
        """Each block with its inputs' rows, which are read again unless there is only one."""
        for block in self._theta_blocks:
            rows = self.problem.input_rows(block.inputs) if self._kept is None else self._kept
            self._kept = rows if len(self._theta_blocks) == 1 else None
            yield block, rows

    def release(self) -> None:
        self._kept = None

    def drive(self, theta: Floats) -> Floats:
        """ΘᵀX, for these values at Θ's candidates."""
        drive = np.zeros_like(self.outputs)
        for block, rows in self.theta_blocks():
            drive[block.outputs] = (
                sp.csr_array(
                    (theta[block.entries], block.slots, block.starts),
                    (len(block.outputs), len(rows)),
                )
                @ rows
            )
        return drive

    def link_products(self, by_output: Floats) -> Floats:
        """At each of Θ's candidates, the input's row times the output's row of this matrix."""
        products = np.empty(len(self.links.rows))
        for block, rows in self.theta_blocks():
            outputs = self.links.columns[block.entries]
            products[block.entries] = paired(rows, block.slots, by_output, outputs)
        return products

    def _theta_block(self, entries: slice) -> ThetaBlock:
        outputs, firsts = np.unique(self.links.columns[entries], return_index=True)
        inputs, slots = np.unique(self.links.rows[entries], return_inverse=True)
        return ThetaBlock(outputs, np.r_[firsts, len(slots)], entries, inputs, slots)
