"""Feature selection around one variable: relevances, parents and children, the Markov blanket."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd

from edgewise.api.keywords import SelectionKeywords
from edgewise.api.options import SelectionOptions
from edgewise.api.settings import split_settings
from edgewise.arrays import Ints
from edgewise.causal.constraints import constrain
from edgewise.causal.neighbourhoods.blanket import completed, spouses
from edgewise.causal.neighbourhoods.find import Neighbourhoods
from edgewise.causal.neighbourhoods.plan import published_plan, thorough_plan
from edgewise.causal.neighbourhoods.rlvq import Rlvq
from edgewise.causal.statistics.sample import Sample, encode
from edgewise.checks import check_choice
from edgewise.data.options import ReadOptions
from edgewise.data.table import Table
from edgewise.data.tables import read_table
from edgewise.messages import resolve_name
from edgewise.runtime.executor import Runtime

Screen = Literal["association", "rlvq"]


def relevances(
    data: Any, target: str | int, **settings: Unpack[SelectionKeywords]
) -> "pd.Series[float]":
    """Weigh every other column's relevance to the target, by relevance LVQ (RLVQ).

    Args:
        data: A table, as a path, a pandas or Polars frame, or an array.
        target: The name of a column.
        **settings: The level of the tests, the seed, the threads, and how to read the table.

    Returns:
        The relevances by name, highest first. They sum to 1.

    Examples:
        >>> list(ew.relevances("lucas/data.csv", "Lung_cancer").index[:2])
        ['Coughing', 'Smoking']
    """
    with _prepared(data, target, settings) as study:
        values = Rlvq(study.sample, study.runtime, study.settings.seed).relevances(study.target)
    others = pd.Series(values, study.sample.names, name="relevance").drop(study.name)
    return others.sort_values(ascending=False, kind="stable")


def parents_and_children(
    data: Any,
    target: str | int,
    *,
    screen: Screen = "association",
    **settings: Unpack[SelectionKeywords],
) -> list[str]:
    """Find the target's direct causes and effects, by HITON-PC.

    Args:
        data: A table, as a path, a pandas or Polars frame, or an array.
        target: The name of a column.
        screen: How candidates are found: by "association", or by "rlvq" as published.
        **settings: The level of the tests, the seed, the threads, and how to read the table.

    Returns:
        Their names, the most strongly associated first.

    Examples:
        >>> ew.parents_and_children("lucas/data.csv", "Lung_cancer")
        ['Coughing', 'Smoking', 'Fatigue', 'Genetics']
    """
    with _prepared(data, target, settings) as study:
        return study.named(study.neighbourhoods(screen, depth=2).rows()[study.target])


def markov_blanket(
    data: Any,
    target: str | int,
    *,
    screen: Screen = "association",
    **settings: Unpack[SelectionKeywords],
) -> list[str]:
    """Find the columns given which no other says anything more about the target.

    Args:
        data: A table, as a path, a pandas or Polars frame, or an array.
        target: The name of a column.
        screen: How candidates are found: by "association", or by "rlvq" as published.
        **settings: The level of the tests, the seed, the threads, and how to read the table.

    Returns:
        The names of its parents and children, and then of its children's other parents.

    Examples:
        >>> ew.markov_blanket("lucas/data.csv", "Lung_cancer", alpha=0.01)
        ['Coughing', 'Smoking', 'Fatigue', 'Genetics', 'Allergy']
    """
    with _prepared(data, target, settings) as study:
        found = study.neighbourhoods(screen, depth=3)
    rows = found.rows()
    node, size = study.target, len(study.sample)
    blanket = np.r_[rows[node], spouses(found.test, node, rows, found.plan.most_given)]
    return study.named(completed(found.test, node, blanket, size, study.settings.alpha))


@dataclass(frozen=True)
class _Study:
    table: Table
    sample: Sample
    name: str
    settings: SelectionOptions
    runtime: Runtime

    @property
    def target(self) -> int:
        return self.sample.names.index(self.name)

    def neighbourhoods(self, screen: Screen, depth: int) -> Neighbourhoods:
        check_choice("screen", screen, ("association", "rlvq"))
        size, alpha, seed = len(self.sample), self.settings.alpha, self.settings.seed
        plan = published_plan(alpha, seed) if screen == "rlvq" else thorough_plan(size, alpha, seed)
        found = Neighbourhoods(self.sample, constrain(size), plan, self.runtime, whole=False)
        found.explore([self.target], depth, self.runtime)
        return found

    def named(self, nodes: Ints) -> list[str]:
        """Copies of the target left the search, but nothing says more about it than they do."""
        copies = [twin.column.name for twin in self.table.twins if twin.partner == self.name]
        return copies + [self.sample.names[node] for node in nodes]


@contextmanager
def _prepared(data: Any, target: str | int, given: Mapping[str, object]) -> Iterator[_Study]:
    settings, reading = split_settings(given, SelectionOptions, ReadOptions)
    # A column that the target determines along with others is a feature like any other.
    reading = replace(reading, skip_checks=(*reading.skip_checks, "sums", "derived"))
    with Runtime(threads=settings.threads) as runtime:
        table = read_table(data, reading, keep=(str(target),))
        name = resolve_name(str(target), table.names)
        yield _Study(table, encode(table.columns, runtime), name, settings, runtime)
