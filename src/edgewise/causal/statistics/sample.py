"""The encoded sample that every stage of the causal engine learns from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.interventions import Interventions
from edgewise.causal.statistics.canonical import order_levels, rank_rows, rearrange
from edgewise.causal.statistics.counts import Counts, build_counts
from edgewise.causal.statistics.moments import Moments, all_products, contrasts, is_skewed
from edgewise.causal.statistics.scales import normal_scores, standardise
from edgewise.data.table import Column
from edgewise.messages import InputError
from edgewise.runtime.executor import Runtime

# Tasks over variables are cut to about this many cells.
_TASK_CELLS = 1 << 20


@dataclass(frozen=True, eq=False)
class Sample:
    """Variables in the order given, with rows and categorical levels in a canonical order.

    Shuffling the rows, renaming levels or changing units gives the same sample. After `resample`
    a level may have no rows, and a column may be constant.
    """

    columns: tuple[Column, ...]  # as they were read, in the table's own order of rows and levels
    table_rows: Ints  # the table's row behind each row here
    codes: Ints  # variables × rows, int16: a level, 0 for a number, −1 if missing
    levels: Ints  # per variable; 0 if it is continuous
    incomplete: Bools
    # Variables × spans × (start, stop): the rows in which an intervention set each variable, in
    # rising order and padded with empty spans.
    set_rows: Ints
    clusters: Ints | None = None  # of each row, numbered in a canonical order
    # For each variable whose missing cells were filled: the table's row behind each of its cells.
    donors: Mapping[str, Ints] = field(default_factory=dict)
    # The variables that `moments` has coded by their ranks.
    ranked: set[int] = field(default_factory=set, init=False)
    _moments: dict[bool, Moments] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.columns)

    @property
    def rows(self) -> int:
        return len(self.table_rows)

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def discrete(self) -> bool:
        """Whether no variable is continuous, so that statistics come from counts."""
        return bool(self.levels.all())

    @cached_property
    def categorical(self) -> Bools:
        return np.array([column.kind == "categorical" for column in self.columns], bool)

    @cached_property
    def widths(self) -> Ints:
        """How many columns each variable has in `moments`."""
        return np.where(self.categorical, self.levels - 1, 1)

    @cached_property
    def counts(self) -> Counts:
        return build_counts(self.codes, self.levels, self.incomplete, self.set_rows)

    def moments(self, runtime: Runtime, *, products: bool = True) -> Moments:
        """The variables as numbers, made once. Without `products` there is no all-pairs work."""
        width = int(self.widths.sum())
        needed = 8 * width * (self.rows + width * products)
        if needed > runtime.memory and products not in self._moments:
            raise InputError(
                f"{len(self):,} variables, coded as {width:,} columns of {self.rows:,} rows, need "
                f"{needed / 2**30:.1f} GB of memory. "
                "Allow more, name a target, or leave out variables."
            )
        if False not in self._moments:
            self._moments[False] = self._code(runtime)
        if products and True not in self._moments:
            lazy = self._moments[False]
            self._moments[True] = lazy._replace(products=all_products(lazy.values, runtime))
        return self._moments[products]

    def raw(self, variable: int) -> Floats:
        """A variable in the table's own units or level numbers, with NaN if missing."""
        rows = self.donors.get(self.names[variable], self.table_rows)
        values = self.columns[variable].values[rows].astype(float, copy=False)
        if self.incomplete[variable]:
            values[self.codes[variable] < 0] = np.nan
        # A resample may have no row to copy from.
        return np.nan_to_num(values, copy=False) if rows is not self.table_rows else values

    def observed(self, variable: int) -> Bools:
        """The rows that have this variable, and in which no intervention set it."""
        rows: Bools = self.codes[variable] >= 0
        for start, stop in self.set_rows[variable]:
            rows[start:stop] = False
        return rows

    def subset(self, variables: Sequence[int] | Ints) -> Self:
        """These variables alone, numbered in the order given."""
        chosen = np.asarray(variables, np.int64)
        return replace(
            self,
            columns=tuple(self.columns[variable] for variable in chosen),
            codes=self.codes[chosen],
            levels=self.levels[chosen],
            incomplete=self.incomplete[chosen],
            set_rows=self.set_rows[chosen],
        )

    def resample(self, rows: Ints) -> Self:
        """These rows alone, each as often as it is listed."""
        rows = np.sort(rows)
        sample = replace(
            self,
            table_rows=self.table_rows[rows],
            codes=self.codes.take(rows, axis=1),
            set_rows=np.searchsorted(rows, self.set_rows),
            donors={name: sources[rows] for name, sources in self.donors.items()},
            clusters=None if self.clusters is None else self.clusters[rows],
        )
        if self._moments and not self.incomplete.any():  # That is quicker, and keeps the draws.
            values = self._moments[False].values.take(rows, axis=1)
            values -= values.mean(axis=1, keepdims=True)
            sample._moments[False] = self._moments[False]._replace(
                values=values, codes=sample.codes, set_rows=sample.set_rows
            )
            sample.ranked.update(self.ranked)
        return sample

    def spaced(self, count: int) -> Ints:
        """At least so many rows, evenly spaced. They are sorted, so the first are no fair part."""
        return np.arange(0, self.rows, max(1, self.rows // count))

    def drawn(self, variable: int) -> Ints:
        """The rows in which this variable was missing, and now holds a draw."""
        return np.flatnonzero(self.donors[self.names[variable]] != self.table_rows)

    @property
    def imputed(self) -> list[int]:
        """The variables that hold draws."""
        return [variable for variable, name in enumerate(self.names) if name in self.donors]

    def hot_deck(self, rng: np.random.Generator) -> Self:
        """The sample with each missing cell copied from a random row that has it."""
        donors = {}
        for variable in np.flatnonzero(self.incomplete).tolist():
            present = self.codes[variable] >= 0
            rows = donors[variable] = np.arange(self.rows)
            if present.any():
                rows[~present] = rng.choice(rows[present], self.rows - present.sum())
        return self.with_donors(donors) if donors else self

    def with_donors(self, donors: Mapping[int, Ints]) -> Self:
        """The sample with each cell of these variables taken from the row given for it."""
        codes, sources = self.codes.copy(), dict(self.donors)
        for variable, rows in donors.items():
            codes[variable] = codes[variable, rows].clip(0)
            sources[self.names[variable]] = self.table_rows[rows]
        return replace(self, codes=codes, donors=sources, incomplete=np.zeros_like(self.incomplete))

    def with_moments(self, values: Floats) -> Self:
        """The sample with these `Moments.values`, in which draws need not be copies."""
        sample = replace(self)
        sample.ranked.update(self.ranked)
        sample._moments[False] = self._moments[False]._replace(values=values)
        return sample

    def release(self) -> None:
        """Free the numbers and their products. They are made again if they are needed."""
        self._moments.clear()

    def _code(self, runtime: Runtime) -> Moments:
        first = np.r_[0, np.cumsum(self.widths)]
        values = np.zeros((first[-1], self.rows))

        def fill(variables: range) -> None:
            for variable in variables:
                present = self.codes[variable] >= 0 if self.incomplete[variable] else slice(None)
                block = values[first[variable] : first[variable + 1]]
                block[:, present] = self._coded(variable, present)

        runtime.map(fill, _tasks(len(self), self.rows))
        return Moments(values, first, np.empty((0, 0)), self.codes, self.incomplete, self.set_rows)

    def _coded(self, variable: int, present: Bools | slice) -> Floats:
        kind = self.columns[variable].kind
        if kind == "continuous":
            raw = self.raw(variable)[present]
            standard = standardise(raw)
            if not is_skewed(standard):
                return standard
            self.ranked.add(variable)
            return normal_scores(raw)
        codes = self.codes[variable, present]
        if kind == "ordinal":
            return normal_scores(codes.astype(float))
        return contrasts(np.bincount(codes, minlength=self.levels[variable])).take(codes, axis=1)


def encode(
    columns: Sequence[Column],
    runtime: Runtime,
    interventions: Interventions | None = None,
    clusters: Ints | None = None,
    weights: Floats | None = None,
) -> Sample:
    """Encode a table's columns. Rows that are alike go in order of their clusters and weights."""
    size, rows = len(columns), len(columns[0].values)
    design = interventions or Interventions(np.zeros(rows, np.int64), (frozenset(),))
    levels = np.array([len(column.levels) for column in columns], np.int64)
    codes = np.zeros((size, rows), np.int16)
    incomplete = np.zeros(size, bool)

    def read(variables: range) -> None:
        for variable in variables:
            values = columns[variable].values
            if levels[variable]:
                codes[variable] = values
                incomplete[variable] = values.min() < 0
            elif np.isnan(values.min()):
                codes[variable, np.isnan(values)] = -1
                incomplete[variable] = True

    runtime.map(read, _tasks(size, rows))
    ranks = rank_rows([column.values for column in columns if not column.levels], rows)
    ordinal = np.array([column.kind == "ordinal" for column in columns])
    numbers, keys = order_levels(
        codes, levels, ordinal, ranks + rows * design.regime.astype(np.int64), runtime
    )
    if clusters is not None:
        contents = np.bincount(clusters, keys >> 24)
        clusters = np.argsort(np.argsort(contents, stable=True))[clusters]
    ties = [tie for tie in (weights, clusters) if tie is not None]
    order = np.lexsort((*ties, keys)) if ties else np.argsort(keys)
    if interventions:
        order = order[np.argsort(design.regime[order], kind="stable")]
    first = np.r_[0, np.cumsum(levels)]

    def write(variables: range) -> None:
        for variable in variables:
            if levels[variable]:
                rearrange(
                    codes[variable].copy(), numbers[first[variable] :], order, codes[variable]
                )
            elif incomplete[variable]:
                codes[variable] = codes[variable, order]

    runtime.map(write, _tasks(size, rows))
    clusters = None if clusters is None else clusters[order]
    return Sample(
        tuple(columns), order, codes, levels, incomplete, _set_rows(design, size), clusters
    )


def _set_rows(design: Interventions, size: int) -> Ints:
    """Where each variable was set, once the rows are sorted by regime."""
    bounds = np.r_[0, np.bincount(design.regime, minlength=len(design.targets)).cumsum()]
    spans: dict[int, list[Ints]] = {}
    for regime, targets in enumerate(design.targets):
        for variable in targets:
            spans.setdefault(variable, []).append(bounds[regime : regime + 2])
    set_rows = np.zeros((size, max(map(len, spans.values()), default=1), 2), np.int64)
    for variable, own in spans.items():
        set_rows[variable] = own[-1][1]
        set_rows[variable, : len(own)] = own
    return set_rows


def _tasks(size: int, rows: int) -> list[range]:
    step = max(1, _TASK_CELLS // max(rows, 1))
    return [range(start, min(start + step, size)) for start in range(0, size, step)]
