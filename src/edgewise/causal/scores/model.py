"""What the search, and every stage after it, asks of a family model."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.scores.callbacks import Callback, interpreted
from edgewise.causal.statistics.association import AssociationScreen, Veto, new_screen, strongest
from edgewise.causal.statistics.counts import MOST_VARIABLES
from edgewise.causal.statistics.sample import Sample
from edgewise.causal.thresholds import CausalThresholds
from edgewise.runtime.executor import Runtime

IMPOSSIBLE = -(2.0**28)  # the score of a family that a model does not apply to, or cannot hold


class Query(NamedTuple):
    """The family that one thread wants scored."""

    sizes: Ints  # the child, the number of parents, and the number of members
    members: Ints  # the parents in rising order, and then other candidates
    # A model that `estimates` notes here what adding or dropping each member can gain at best.
    gains: Floats


def new_query() -> Query:
    room = MOST_VARIABLES + 1
    return Query(np.zeros(3, np.int64), np.zeros(room, np.int64), np.zeros(room))


class FamilyModel:
    """A model of a variable given its parents. A new one needs only `name` and `score`.

    A score is the log evidence that the parents add to a child without any: a marginal likelihood,
    or a likelihood that has paid for what was fitted. Rows in which an intervention set the child
    do not count. Scores compare only on the same rows, so `sample` holds draws in missing cells.
    """

    name = ""
    # What it takes for granted, for the result's reader.
    assumption = ""
    # Whether it can score two graphs of one equivalence class differently for good reason.
    tells_directions = False
    # Whether it fills `Query.gains`, so that the search scores only the promising changes.
    estimates = False
    # Whether a large family is cheap, so that pruning one is quicker than growing it.
    prunes = False
    # How many candidates a variable has at least, and how many distant ones it tries.
    candidates, distant = 20, 16
    # A table with three times these rows is first searched on this many.
    pilot_rows = 1 << 60
    # An edge is turned only if its two ends have at most this many parents, at the usual effort.
    widest_turn = 128
    # A move that gains less is no reason to search on. Dense graphs offer such moves without end.
    notable = 3.0

    def __init__(self, sample: Sample, thresholds: CausalThresholds, runtime: Runtime) -> None:
        self.sample, self.thresholds, self.runtime = sample, thresholds, runtime
        self.fault: BaseException | None = None

    def like(self, sample: Sample, thresholds: CausalThresholds, runtime: Runtime) -> Self:
        """The same model of other rows."""
        return type(self)(sample, thresholds, runtime)

    @property
    def claims(self) -> Bools:
        """As a specialist: the children that the general model must not score in its place."""
        return np.zeros(len(self.sample), bool)

    def join(self, models: tuple["FamilyModel", ...]) -> None:
        """As a specialist: meet the models of the same score, to build on them."""

    def score(self, child: int, parents: list[int]) -> float:
        """The family's score, or IMPOSSIBLE. A compiled model overrides `callback` in its place."""
        raise NotImplementedError

    def callback(self, query: Query) -> Callback:
        """One thread's way to score whatever family `query` holds when it is called."""
        sizes, members = query.sizes, query.members

        def answer() -> float:
            try:
                return self.score(int(sizes[0]), members[: sizes[1]].tolist())
            except BaseException as error:  # Nothing can be raised through compiled code.
                self.fault = error
                return IMPOSSIBLE

        return interpreted(answer)

    def screen(self, children: Ints, parents: Ints, veto: Veto | None) -> Ints:
        """For each child, the variables likeliest to add to its row of `parents`, best first."""
        return strongest(self._linear, children, parents, 4 * self.distant, self.runtime, veto)[0]

    @cached_property
    def _linear(self) -> AssociationScreen:
        return new_screen(self.sample, self.runtime)

    def joint_causes(self, children: Ints, parents: Ints, pools: Ints) -> Ints:
        """For each of `children`, variables that may act on it only together."""
        return np.full((len(children), 1), -1)

    def redrawn(self, parents: Ints, rng: np.random.Generator) -> Self:
        """The model with its missing cells drawn anew, under this graph. This one is spoilt."""
        return self

    @property
    def work(self) -> int:
        """What a score costs, in rows of a contingency table. It guides the sharing of moves."""
        return self.sample.rows

    def affordable(self, parents: Ints) -> float:
        """The share of the usual perturbations that families of these sizes leave time for."""
        return 1.0


ModelKind = Callable[[Sample, CausalThresholds, Runtime], FamilyModel]
