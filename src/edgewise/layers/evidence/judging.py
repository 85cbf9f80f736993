"""The record of evidence: which proposed edges a false discovery rate admits, and on what grounds.

An edge can be false in two ways: its ends are not associated, or only through other variables.
The first is judged among all the pairs that were searched, and the second among the associated
ones, each with its share of the rate.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from edgewise.arrays import Bools, Floats, Ints
from edgewise.layers.adjustment.ancestry import spaced
from edgewise.layers.evidence.associations import Associations, bands_of
from edgewise.layers.evidence.cis import CisBands
from edgewise.layers.evidence.multiplicity import (
    Multiplicity,
    correlations_at,
    credit,
    p_values,
    q_values,
    statistics_at,
)
from edgewise.layers.evidence.pruning import Proposals
from edgewise.layers.evidence.regressions import Regressions, Tests
from edgewise.layers.problem import Fit
from edgewise.layers.refitting.statistics import Statistics
from edgewise.layers.thresholds import THRESHOLDS
from edgewise.runtime.executor import Runtime

_MOSTLY_MEASURED = 0.9
_FREE = 1e-300
_TRIAL_OUTPUTS = 64


class Family(NamedTuple):
    """Edges that share an error rate: those inside a layer, or those from one parent.

    With `mapped`, a scan has shown the associations, and only their directness is left to judge.
    Unassociated pairs have statistics that are `inflation` times those of pure chance.
    """

    search: Multiplicity
    near: CisBands | None = None
    mapped: Associations | None = None
    inflation: float = 1.0


@dataclass(frozen=True)
class Hypotheses:
    """A layer's families, its own first. Each input has a `family`, and a place in that layer."""

    families: list[Family]
    family: Ints
    variable: Ints
    fdr: float

    @property
    def scanned(self) -> Bools:
        return np.array([family.mapped is not None for family in self.families])

    def with_mapped(self, fit: Fit, *, only_proposed: bool) -> Fit:
        """The fit with the scans' associations in place of its own edges from those parents."""
        theta = sp.coo_array(fit.theta)
        own = ~self.scanned[self.family[theta.row]]
        parts = [(theta.data[own], theta.row[own], theta.col[own])]
        for number, (_, _, mapped, _) in enumerate(self.families):
            if mapped is not None:
                inputs = np.flatnonzero(self.family == number)
                rows = inputs[np.searchsorted(self.variable[inputs], mapped.sources)]
                parts.append((-mapped.correlations, rows, mapped.targets))
        values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
        joined = sp.csc_array((values, (rows, columns)), theta.shape)
        return replace(fit, theta=joined.multiply(fit.theta != 0) if only_proposed else joined)


@dataclass(frozen=True)
class Evidence:
    """One entry for each edge of a layer, by family, source and target.

    `sources` are places in the family's layer. `errors` are those of the regression coefficients,
    in standard units.
    """

    family: Ints
    sources: Ints
    targets: Ints
    errors: Floats
    p_values: Floats
    q_values: Floats
    freedom: int

    def counts(self, families: int) -> Ints:
        return np.bincount(self.family, minlength=families)


def judge(
    statistics: Statistics,
    fit: Fit,
    hypotheses: Hypotheses,
    runtime: Runtime,
    *,
    provisional: bool = False,
    keep_all: bool = False,
    counts: Ints | None = None,
) -> tuple[Fit, Evidence]:
    """The fit with only the edges that stay, and their evidence.

    If the filled-in cells are only `provisional`, edges of a variable with many are spared. With
    `counts`, thresholds are those for so many edges in each family, however many stay.
    """
    testing, size = _Testing(statistics, fit, hypotheses), len(hypotheses.families)
    regressions = Regressions(statistics, testing.outputs, *testing.proposals)
    measured = np.minimum(*(statistics.observed[end] for end in testing.proposals[:2]))
    spared = (provisional & (measured < _MOSTLY_MEASURED)) | keep_all
    kept = np.ones(len(spared), bool)
    # Associations stay in the regressions until the network is known. Otherwise two targets of one
    # source could be linked for it, and the link then explain the source away.
    for free in [spared | testing.mapped, spared] if testing.mapped.any() else [spared]:
        while True:
            found = np.bincount(testing.family[kept], minlength=size) if counts is None else counts
            allowed = hypotheses.fdr * credit(found)
            thresholds, floors = (
                np.where(free, _FREE, each) for each in testing.thresholds(allowed)
            )
            tests = regressions.weigh(kept, thresholds, floors, runtime)[0]
            stays = (tests.margin >= 1) & (testing.scanned <= allowed[testing.family]) | spared
            before = np.count_nonzero(kept)
            kept &= stays
            if before - np.count_nonzero(kept) <= before // 1000:
                break
    p, expected = testing.evidence(tests)
    q = np.ones(len(kept))
    for number in range(size):
        own = kept & (testing.family == number)
        q[own] = np.maximum(q_values(expected[own]), p[own])
    if counts is None:
        kept &= (q <= hypotheses.fdr) | spared
    order = np.flatnonzero(kept)
    order = order[
        np.lexsort((testing.targets[order], testing.sources[order], testing.family[order]))
    ]
    ends = testing.family[order], testing.sources[order], testing.targets[order]
    errors = np.where(tests.error > 0, tests.error, np.nan)
    return testing.fit_with(kept), Evidence(
        *ends, errors[order], p[order], q[order], statistics.freedom
    )


class _Testing:
    """The proposals, each with its family, its band of distance and what a scan said of it."""

    def __init__(self, statistics: Statistics, fit: Fit, hypotheses: Hypotheses) -> None:
        self.fit, self.hypotheses, self.outputs = fit, hypotheses, fit.precision.shape[0]
        self.proposals = Proposals.of(fit, statistics)
        self.inputs, q, self.targets = statistics.inputs, self.outputs, self.proposals.targets
        families = np.r_[np.zeros(q, np.intp), hypotheses.family[self.inputs]]
        self.family = families[self.proposals.sources]
        self.sources = np.r_[:q, hypotheses.variable[self.inputs]][self.proposals.sources]
        self.members = [np.flatnonzero(self.family == k) for k in range(len(hypotheses.families))]
        self.bands, self.mapped = (
            np.zeros(len(self.family), np.intp),
            np.zeros(len(self.family), bool),
        )
        self.scanned, self.scan_statistics = np.zeros((2, len(self.family)))
        self.associated = np.ones(len(hypotheses.families))
        for number, (search, near, mapped, _) in enumerate(hypotheses.families):
            own = self.members[number]
            self.bands[own] = bands_of(near, self.sources[own], self.targets[own])
            if mapped is None:
                least = search.thresholds(hypotheses.fdr * float(credit(len(own))))[-1]
                found = _associated_pairs(statistics, q, families == number, least)
                self.associated[number] = (
                    max(found / (1 if number else 2), len(own), 1) / THRESHOLDS.indirect_share
                )
                continue
            keys = pd.Index(mapped.sources * q + mapped.targets)
            at = keys.get_indexer(pd.Index(self.sources[own] * q + self.targets[own]))
            self.mapped[own], self.associated[number] = True, 2 * max(len(keys), 1)
            self.scanned[own], self.scan_statistics[own] = (
                mapped.expected[at],
                mapped.statistics[at],
            )

    def thresholds(self, allowed: Floats) -> tuple[Floats, Floats]:
        """Each proposal's threshold and floor, if its family may have so many chance findings."""
        thresholds, shares = np.empty(len(self.family)), np.where(self.hypotheses.scanned, 1, 0.5)
        for family, own, chance in zip(
            self.hypotheses.families, self.members, allowed * shares, strict=True
        ):
            thresholds[own] = family.search.thresholds(chance)[self.bands[own]] * family.inflation
        floors = np.minimum(statistics_at(allowed / self.associated)[self.family], thresholds)
        return np.where(self.mapped, _FREE, thresholds), floors

    def evidence(self, tests: Tests) -> tuple[Floats, Floats]:
        """Each proposal's p-value, and the number of false findings expected to be as strong."""
        direct = p_values(tests.direct)
        indirect, expected = self.associated[self.family] * direct, np.empty(len(direct))
        for family, own in zip(self.hypotheses.families, self.members, strict=True):
            strict, loose, alone = (
                family.search.expected(each[own] / family.inflation, self.bands[own])
                for each in tests[1:4]
            )
            if family.mapped is None:
                expected[own] = np.minimum(2 * strict, np.maximum(2 * loose, indirect[own]))
            else:
                expected[own] = np.maximum(self.scanned[own], np.minimum(alone, indirect[own]))
        p = np.where(self.mapped, np.maximum(p_values(self.scan_statistics), direct), direct)
        return p, expected

    def fit_with(self, kept: Bools) -> Fit:
        sources, targets, values = (each[kept] for each in self.proposals)
        into, fit = sources >= self.outputs, self.fit
        inside = sp.csr_array(
            (values[~into], (sources[~into], targets[~into])), fit.precision.shape
        )
        cells = self.inputs[sources[into] - self.outputs], targets[into]
        return replace(
            fit,
            precision=sp.csr_array(inside + inside.T + sp.diags_array(fit.precision.diagonal())),
            theta=sp.csr_array((values[into], cells), fit.theta.shape),
        )


def _associated_pairs(statistics: Statistics, outputs: int, rows: Bools, least: float) -> float:
    """About how many pairs of one of these rows and an output have so large a statistic."""
    trial = spaced(outputs, _TRIAL_OUTPUTS)
    lengths = np.maximum(np.linalg.norm(statistics.rows, axis=1), 1e-12)
    r = statistics.rows @ statistics.rows[trial].T / lengths[trial] / lengths[:, None]
    r[trial, np.arange(len(trial))] = 0
    passing = np.abs(r[rows]) > correlations_at(np.array(least), statistics.freedom)
    return float(np.count_nonzero(passing) * outputs / len(trial))
