"""What a graph is learned from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from edgewise.arrays import Ints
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
    # For a resample: the best graph's candidates, which after a pilot take the place of a screen.
    candidates: Ints | None = None
    # The few values left of detrended levels still tell the time, which bends would pick up.
    linear: bool = False

    def within(self, region: Sequence[int]) -> "CausalProblem":
        """The problem of these variables alone, which include the targets."""
        sample = self.sample.subset(region)
        inside = set(sample.names)
        priors = {pair: p for pair, p in self.options.priors.items() if inside.issuperset(pair)}
        return replace(
            self,
            sample=sample,
            constraints=self.constraints.subset(region),
            options=replace(self.options, priors=priors),
            targets=tuple(map(region.index, self.targets)),
            among=self.among or len(self.sample),
            shaped=frozenset(),
            candidates=None,
        )
