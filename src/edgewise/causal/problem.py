"""What a graph is learned from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from edgewise.causal.constraints import Constraints
from edgewise.causal.options import CausalOptions
from edgewise.causal.statistics.sample import Sample
from edgewise.causal.thresholds import CausalThresholds
from edgewise.graphs.pdag import Edge


@dataclass(frozen=True)
class CausalProblem:
    """Around a target, the sample may be a region of a wider table."""

    sample: Sample
    constraints: Constraints
    options: CausalOptions = field(default_factory=CausalOptions)
    thresholds: CausalThresholds = field(default_factory=CausalThresholds)
    targets: tuple[int, ...] = ()  # with their lagged copies
    among: int | None = None  # the wider table's number of variables
    # For a resample: the arrows whose shape passed its test of fit on all rows.
    shaped: frozenset[Edge] = frozenset()
    # The few values left of detrended levels still tell the time, which bends would pick up.
    linear: bool = False

    def within(self, region: Sequence[int]) -> "CausalProblem":
        """The problem of these variables alone, which include the targets."""
        sample = self.sample.subset(region)
        inside = set(sample.names)
        priors = {pair: p for pair, p in self.options.priors.items() if inside.issuperset(pair)}
        return CausalProblem(
            sample,
            self.constraints.subset(region),
            replace(self.options, priors=priors),
            self.thresholds,
            tuple(map(region.index, self.targets)),
            among=self.among or len(self.sample),
            linear=self.linear,
        )
