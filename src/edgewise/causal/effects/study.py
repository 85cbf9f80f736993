"""The rows that answer a question, with their cause and outcome as numbers."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.columns import canonical_order, present, take_rows
from edgewise.causal.effects.censoring import default_horizon, last_reached, risks_at
from edgewise.causal.effects.groups import indicators
from edgewise.causal.effects.question import Question
from edgewise.causal.effects.sampling import Sampling
from edgewise.causal.effects.thresholds import THRESHOLDS
from edgewise.causal.effects.variables import Variables
from edgewise.causal.signs import ranked_levels
from edgewise.causal.statistics.scales import standardised
from edgewise.causal.terms import amounts
from edgewise.data.table import Column
from edgewise.messages import InputError, Note, listed, resolve_name

# The usual names of a baseline, the surest first.
_BASELINES = (
    r"placebo|sham|vehicle",
    r"controls?|ctrl|comparator|reference|ref",
    r"usual care|standard|soc|tau|wait ?list|untreated|unexposed|baseline|wild ?type|wt",
    r"none|never|no|normal",
)
_FEWEST_ROWS = 3
_FEWEST_WITHIN = 10
_FEWEST_STEPS = 4
_MOST_TERMS = 300
_DOSES = 19


@dataclass(frozen=True)
class Groups:
    """A cause whose levels are compared with the first."""

    codes: Ints
    levels: tuple[str, ...]


@dataclass(frozen=True)
class Doses:
    """A continuous or ordered cause."""

    values: Floats
    # Where the curve is given, the place of the reference among these, and any levels' names.
    grid: Floats
    reference: int
    levels: tuple[str, ...]


@dataclass(frozen=True)
class Study:
    """Arrays hold the rows that are used, in an order that does not depend on the file's."""

    rows: Ints
    cause: Groups | Doses
    # The outcome under the key None, or under each level whose risk is given, its indicator.
    outcomes: dict[str | None, Floats]
    sampling: Sampling
    treated: bool = False
    # Whether rows are compared within their clusters.
    within: bool = False
    # Clusters that are too few for a variance, and are adjusted for as a category.
    strata: Column | None = None
    # For a censored outcome.
    time: Floats | None = None
    horizon: float | None = None

    @property
    def of_risks(self) -> bool:
        return None not in self.outcomes

    @cached_property
    def exposure(self) -> Floats:
        """The cause's terms × rows."""
        if isinstance(self.cause, Groups):
            return indicators(self.cause.codes)
        return standardised(self.cause.values[None])

    @cached_property
    def groups(self) -> Ints:
        """The cause's levels, or the thirds of its doses."""
        if isinstance(self.cause, Groups):
            return self.cause.codes
        thirds = np.quantile(self.cause.values, (1 / 3, 2 / 3))
        return np.searchsorted(thirds, self.cause.values)

    @cached_property
    def plain_outcomes(self) -> dict[str | None, Floats]:
        return self.outcomes_given(self.exposure[:0])

    @cached_property
    def budget(self) -> int:
        """How many terms of covariates the rows can bear."""
        limits = [_MOST_TERMS, len(self.rows) // THRESHOLDS.rows_per_term]
        if isinstance(self.cause, Groups):
            limits.append(np.sort(np.bincount(self.cause.codes))[-2])
        if not self.within:
            limits.append(self.sampling.units * 2 // 3)
        return max(int(min(limits)), 2)

    def outcomes_given(self, terms: Floats) -> dict[str | None, Floats]:
        """The outcomes, corrected for any censoring that depends on the cause and these terms."""
        if self.time is None or self.horizon is None:
            return self.outcomes
        groups = self.groups
        if isinstance(self.cause, Doses):
            terms, groups = np.vstack([self.exposure, terms]), np.zeros_like(groups)
        weights = self.sampling.weights
        return {
            level: risks_at(self.horizon, self.time, event > 0, terms, weights, groups)
            for level, event in self.outcomes.items()
        }

    def columns(self, columns: list[Column]) -> list[Column]:
        return [take_rows(column, self.rows) for column in columns]


def select_study(
    variables: Variables, question: Question, undisturbed: Bools
) -> tuple[Study, list[Note]]:
    """`question` has the table's spelling of its names. The notes say which rows are left out."""
    cause, outcome, notes = _ends(variables, question)
    survival = variables.design.survival.get(outcome.name)
    in_groups = _has_groups(cause)
    usable = _Usable(variables.table.rows)
    usable.keep(present(cause), f"lack {cause.name}")
    usable.keep(survival.known if survival else present(outcome), f"lack {outcome.name}")
    usable.keep(undisturbed, f"had {outcome.name} or a step towards it set by an experiment")
    sampling = _sampling(variables)
    varies = _varies_within(cause, sampling, usable.rows)
    within = varies.sum() >= max(THRESHOLDS.varying_clusters * usable.rows.sum(), _FEWEST_WITHIN)
    if within:
        usable.keep(varies, f"are in clusters with a single value of {cause.name}")
    if in_groups and len(cause.levels) > 2:
        counts = np.bincount(cause.values[usable.rows], minlength=len(cause.levels))
        usable.keep(counts[cause.values] >= _FEWEST_ROWS, f"have too rare a level of {cause.name}")
    rows = _in_order(variables, np.flatnonzero(usable.rows), survival.time if survival else None)
    _check_variation(cause, outcome, rows)
    cause, outcome = take_rows(cause, rows), take_rows(outcome, rows)
    study = Study(
        rows,
        _groups(cause, question) if in_groups else _doses(cause, question),
        {survival.level: survival.event[rows] * 1.0} if survival else _outcomes(outcome),
        sampling.take(rows),
        treated=question.estimand == "treated",
        within=bool(within),
    )
    notes += usable.notes()
    if name := variables.design.cluster_name:
        study, note = _in_clusters(study, name, cause.name)
        notes.append(note)
    if survival:
        study = _at_horizon(study, survival.time[rows], question)
    elif question.horizon is not None:
        raise InputError(f"A horizon needs a censored outcome, and {outcome.name} is not one.")
    return study, notes


def _ends(variables: Variables, question: Question) -> tuple[Column, Column, list[Note]]:
    """Four or more plain numbers are a scale, unless the question compares levels."""
    cause, outcome = variables.named([question.cause, question.outcome])
    by_level = question.reference is not None or question.estimand == "treated"
    scales = [
        column.name
        for column in ([outcome] if by_level else [cause, outcome])
        if column.numbered and len(column.levels) >= _FEWEST_STEPS
    ]
    cause, outcome = (
        replace(c, kind="ordinal") if c.name in scales else c for c in (cause, outcome)
    )
    message = (
        f"Taken as a scale of numbers: {listed(scales)}. If they are codes, learn the graph with "
        "--categorical COLUMN."
    )
    return cause, outcome, [Note("scale", message, tuple(scales))] if scales else []


def _in_clusters(study: Study, name: str, cause: str) -> tuple[Study, Note]:
    codes, count = study.sampling.clusters, study.sampling.units
    how = "within" if study.within else "across"
    message = f"Rows are compared {how} the {count:,} clusters of {name}."
    if codes is not None and study.within and count < THRESHOLDS.fewest_clusters:
        strata = Column(name, "categorical", codes, tuple(map(str, range(count))))
        sampling = replace(study.sampling, clusters=None)
        study = replace(study, sampling=sampling, within=False, strata=strata)
        return study, Note("clusters", message, (name,))
    groups = study.groups if isinstance(study.cause, Groups) else np.zeros_like(study.groups)
    fewest = min(study.sampling.take(np.flatnonzero(groups == g)).units for g in np.unique(groups))
    if fewest < 2 or count < 4:
        raise InputError(f"The clusters of {name} are too few to compare {cause} across them.")
    message += " The interval allows for what the rows of a cluster share."
    return study, Note("clusters", message, (name,))


class _Usable:
    """The rows that are left, and why the others are not."""

    def __init__(self, count: int) -> None:
        self.rows = np.ones(count, dtype=np.bool_)
        self._reasons: list[str] = []

    def keep(self, rows: Bools, otherwise: str) -> None:
        if lost := int((self.rows & ~rows).sum()):
            self._reasons.append(f"{lost:,} {otherwise}")
        self.rows &= rows

    def notes(self) -> list[Note]:
        message = f"Of {len(self.rows):,} rows, these are not used: {'; '.join(self._reasons)}."
        return [Note("rows-left-out", message)] if self._reasons else []


def _sampling(variables: Variables) -> Sampling:
    design, rows = variables.design, variables.table.rows
    weights = np.ones(rows) if design.weights is None else design.weights
    in_time = variables.lags and design.clusters is None
    memory = max(variables.lags, round(rows ** (1 / 3))) if in_time else 0
    return Sampling(weights, design.clusters, memory)


def _in_order(variables: Variables, rows: Ints, time: Floats | None) -> Ints:
    """By their values, so that imputations do not depend on the order of the file."""
    if variables.lags:
        return rows
    design = variables.design
    keys = [
        column.values for column in variables.table.columns if column.name not in design.survival
    ]
    keys += [key for key in (design.weights, time) if key is not None]
    return rows[canonical_order([key[rows] for key in keys])]


def _check_variation(cause: Column, outcome: Column, rows: Ints) -> None:
    obstacle = None
    if len(rows) < 2 * _FEWEST_ROWS:
        obstacle = f"only {len(rows)} rows have both"
    elif constant := [c.name for c in (cause, outcome) if not np.ptp(c.values[rows])]:
        obstacle = f"{constant[0]} does not vary in the {len(rows):,} rows that have both"
    elif _has_groups(cause) and np.unique_counts(cause.values[rows]).counts.min() < _FEWEST_ROWS:
        obstacle = f"a level of {cause.name} has fewer than {_FEWEST_ROWS} rows"
    if obstacle:
        raise InputError(
            f"The effect of {cause.name} on {outcome.name} cannot be measured: {obstacle}."
        )


def _varies_within(cause: Column, sampling: Sampling, rows: Bools) -> Bools:
    """Those of these rows in whose cluster the cause varies."""
    if sampling.clusters is None:
        return np.zeros_like(rows)
    clusters, values = sampling.clusters[rows], cause.values[rows]
    one_of = np.zeros(sampling.units)
    one_of[clusters] = values
    return rows & np.isin(sampling.clusters, clusters[values != one_of[clusters]])


def _has_groups(cause: Column) -> bool:
    return cause.kind == "categorical" or len(cause.levels) == 2


def _groups(cause: Column, question: Question) -> Groups:
    ranked = [cause.levels[code] for code in ranked_levels(cause)]
    if question.reference is None:
        reference = _baseline(ranked)
    else:
        reference = resolve_name(question.reference, ranked, f"level of {cause.name}")
    levels = (reference, *(level for level in ranked if level != reference))
    return Groups(np.array([levels.index(level) for level in cause.levels])[cause.values], levels)


def _baseline(levels: list[str]) -> str:
    """The one level that is named like a baseline, and otherwise the lowest."""
    words = {level: " ".join(re.findall(r"[^\W_]+", level.casefold())) for level in levels}
    for pattern in _BASELINES:
        for search in (re.fullmatch, re.search):
            found = [level for level in levels if search(rf"\b(?:{pattern})\b", words[level])]
            if len(found) == 1:
                return found[0]
    return levels[0]


def _doses(cause: Column, question: Question) -> Doses:
    if question.estimand == "treated":
        raise InputError(
            f"The estimand 'treated' needs a cause with levels to compare, and {cause.name} is a "
            "dose. Read it as --categorical, or leave the estimand out."
        )
    values = amounts(cause)
    if cause.levels:
        named = question.reference or cause.levels[0]
        level = cause.levels.index(resolve_name(named, cause.levels, f"level of {cause.name}"))
        grid, first = np.unique(values, return_index=True)
        levels = tuple(cause.levels[code] for code in cause.values[first])
        return Doses(values, grid, levels.index(cause.levels[level]), levels)
    reference = float(np.quantile(values, 0.5, method="lower"))
    if question.reference is not None:
        try:
            reference = float(question.reference)
        except ValueError:
            reference = np.nan
        if not values.min() <= reference <= values.max():
            raise InputError(
                f"The reference must be a number within the range of {cause.name}, "
                f"not {question.reference!r}."
            )
    low, high = np.quantile(values, (0.025, 0.975))
    low, high = (low, high) if low < high else (values.min(), values.max())
    grid = np.union1d(np.linspace(low, high, _DOSES), [reference])
    return Doses(values, grid, int(np.searchsorted(grid, reference)), ())


def _outcomes(outcome: Column) -> dict[str | None, Floats]:
    """Of two levels, only the higher has its risk given."""
    if not _has_groups(outcome):
        return {None: amounts(outcome)}
    codes = ranked_levels(outcome)
    codes = codes[-1:] if len(codes) == 2 else codes
    return {outcome.levels[code]: (outcome.values == code) * 1.0 for code in codes}


def _at_horizon(study: Study, time: Floats, question: Question) -> Study:
    (event,) = study.outcomes.values()
    horizon = question.horizon or default_horizon(time, event > 0, study.groups)
    reached = last_reached(time, study.groups)
    if horizon > reached:
        raise InputError(
            f"Not every group of {question.cause} is followed until {horizon:g}. "
            f"Give a horizon of at most {reached:g}."
        )
    if not event[time <= horizon].any():
        raise InputError(
            f"No row has {question.outcome} = {listed(study.outcomes)} by {horizon:g}. "
            f"Give a later --horizon, of at most {reached:g}."
        )
    return replace(study, time=time, horizon=float(horizon))
