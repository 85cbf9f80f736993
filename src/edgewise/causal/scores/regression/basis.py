"""Each variable as a cause, in columns for its line and its bends, and as an effect."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.scores.regression.noise import marginal_non_normality, unresolved_detail
from edgewise.causal.statistics.moments import contrasts
from edgewise.causal.statistics.sample import Sample
from edgewise.causal.statistics.scales import level_scores, standardise
from edgewise.runtime.executor import Runtime

# The likelihood of a variable as an effect.
CONTINUOUS, ORDINAL, NOMINAL = range(3)
# The kinds of term. RESCALING turns the line on one scale into the line on the other.
LINE, RESCALING, BEND, SPREAD, PRODUCT = range(5)
SCALES = ("raw", "log", "ranks")
RAW, LOG, RANKS = range(3)
MOST_COLUMNS = 11  # of an ordered variable
_BENDS = 8
_MOST_LEVELS = 48  # Rarer ones are pooled.
# A value in this share of the rows has no density. One that stands out at an end is a limit.
_HEAP, _LIMIT = 0.1, 0.02
# Outliers rule a column whose mean deviation is less than this share of its standard deviation.
_WILD = 0.45
# Fewer rows cannot show the noise's shape, so a rare level would be credited with any outlier.
_FEWEST_FOR_RAW = 30
# A censored amount whose normal scores hold less of it is more likely to act as its log does.
_NEAR_NORMAL = 0.75
_FAR = 20.0  # a normal score that stands for infinity
_NARROWEST = 0.05  # Single precision would lose the probability of a narrower interval.


class Basis(NamedTuple):
    """Read-only, so threads share it. Only draws of missing cells change it."""

    columns: Floats  # The first is ones. All others have mean 0 and variance 1.
    spans: Ints  # variables × kinds of term × (start, stop), in `columns`
    variances: Floats  # each column's prior variance, relative to the first of its term
    raw_lines: Bools  # whether each variable's line is in its own units
    unresolved: Floats  # what a family on the raw scale could gain just by blurring the margin
    kinds: Ints
    # Variables × 2 × rows. CONTINUOUS: the values on one or two scales. ORDINAL: the ends of each
    # value's interval of normal scores. NOMINAL: the level, commonest first.
    responses: Floats
    scales: Ints  # variables × 2: those of `responses`, or −1
    predictors: Ints  # how many linear predictors each variable's mean has
    used: Floats  # row used_of[v] is 1 where no intervention set v
    used_of: Ints


class _Coding(NamedTuple):
    """One variable: a table of its distinct values, and its responses by row."""

    kind: int
    table: Floats  # columns × values
    value_of: Ints  # each row
    responses: Floats
    scales: tuple[int, ...] = (RANKS, -1)
    lines: int = 1
    rescales: bool = False
    raw_line: bool = True
    unresolved: float = 0.0


def column_counts(sample: Sample) -> Ints:
    """The most columns that each variable can take."""
    ordered = np.where(sample.levels > 0, sample.levels.clip(max=MOST_COLUMNS), MOST_COLUMNS)
    return np.where(sample.categorical, sample.levels.clip(max=_MOST_LEVELS), ordered)


def build_basis(sample: Sample, runtime: Runtime) -> Basis:
    """For a sample without missing cells."""
    size, rows = len(sample), sample.rows
    first = 1 + np.r_[0, np.cumsum(column_counts(sample))]
    was_set = sample.set_rows[:, -1, 1] > sample.set_rows[:, 0, 0]
    used = [np.ones(rows), *map(sample.observed, np.flatnonzero(was_set).tolist())]
    basis = Basis(
        columns=np.zeros((first[-1], rows), np.float32),
        spans=np.zeros((size, PRODUCT, 2), np.int64),
        variances=np.ones(first[-1]),
        raw_lines=np.ones(size, bool),
        unresolved=np.zeros(size),
        kinds=np.zeros(size, np.int64),
        responses=np.zeros((size, 2, rows), np.float32),
        scales=np.zeros((size, 2), np.int64),
        predictors=np.ones(size, np.int64),
        used=np.array(used, np.float32),
        used_of=np.where(was_set, np.cumsum(was_set), 0),
    )
    basis.columns[0] = 1
    jitter = np.random.default_rng(0).random(rows)

    def fill(variable: int) -> None:
        levels = sample.levels[variable]
        if not levels:
            coding = _number(sample.raw(variable), jitter)
        elif sample.categorical[variable] or levels == 2:
            coding = _category(sample.codes[variable])
        else:
            coding = _number(level_values(sample, variable)[sample.codes[variable]], None)
        _enter(basis, variable, first[variable], coding)

    runtime.map(fill, range(size))
    return basis


def level_values(sample: Sample, variable: int) -> Floats:
    """What an ordinal variable's levels stand for: their own numbers, if those rise."""
    levels = sample.columns[variable].levels
    with suppress(ValueError):
        numbers = np.array(levels, float)
        if np.isfinite(numbers).all() and (np.diff(numbers) > 0).all():
            return numbers
    return np.arange(len(levels), dtype=float)


def unordering(basis: Basis, sample: Sample, variables: Ints) -> Basis:
    """The basis with these ordinal variables as categories, where they are effects."""
    kinds, responses = basis.kinds.copy(), basis.responses.copy()
    scales, predictors = basis.scales.copy(), basis.predictors.copy()
    for variable in variables:
        coding = _category(sample.codes[variable])
        kinds[variable], responses[variable, 0] = NOMINAL, coding.value_of
        scales[variable], predictors[variable] = coding.scales, coding.lines
    return basis._replace(kinds=kinds, responses=responses, scales=scales, predictors=predictors)


def copy_cells(basis: Basis, variable: int, rows: Ints, donors: Ints) -> None:
    own = basis.columns[basis.spans[variable, LINE, 0] : basis.spans[variable, :, 1].max()]
    for block in (own, basis.responses[variable]):
        block[:, rows] = block[:, donors]


def _enter(basis: Basis, variable: int, start: int, coding: _Coding) -> None:
    """An ordered variable's columns: its line, its rescaling, its squashed line, and its bends."""
    stop = start + len(coding.table)
    coding.table.astype(np.float32).take(coding.value_of, 1, basis.columns[start:stop], "clip")
    basis.responses[variable, : len(coding.responses)] = coding.responses
    basis.kinds[variable], basis.scales[variable] = coding.kind, coding.scales
    basis.raw_lines[variable], basis.unresolved[variable] = coding.raw_line, coding.unresolved
    lines = start + coding.lines
    spans = (start, lines), (lines, lines), (lines, lines), (start, lines)
    if stop > lines:
        bends = lines + coding.rescales + 1
        spans = (start, lines), (lines, bends - 1), (bends, stop), (bends - 1, min(bends + 1, stop))
        basis.variances[bends:stop] = np.arange(1.0, stop - bends + 1) ** -2
    basis.spans[variable] = spans
    if coding.kind == NOMINAL:
        basis.predictors[variable] = coding.lines


def _category(codes: Ints) -> _Coding:
    sizes = np.bincount(codes)
    order = np.argsort(-sizes, stable=True)
    index = np.argsort(order).clip(max=_MOST_LEVELS - 1)[codes]
    table = contrasts(np.bincount(index))
    return _Coding(NOMINAL, table, index, index[None], (-1, -1), len(table))


def _number(values: Floats, jitter: Floats | None) -> _Coding:
    """Without `jitter` the values are levels."""
    from scipy.special import ndtri

    distinct, index, sizes = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) < 3:
        return _category(index)
    rows, shares, before = len(values), sizes / len(values), np.cumsum(sizes) - sizes
    scores = level_scores(sizes)
    raw = _standard(distinct, shares)
    is_tame = rows >= _FEWEST_FOR_RAW and bool(shares @ np.abs(raw) > _WILD)
    if jitter is None or _has_heap(sizes):
        lower, upper = (ndtri(end / rows).clip(-_FAR, _FAR) for end in (before, before + sizes))
        ends = (
            np.minimum(lower, scores - _NARROWEST / 2),
            np.maximum(upper, scores + _NARROWEST / 2),
        )
        raw_line = bool((shares @ (raw * _standard(scores, shares))) ** 2 > _NEAR_NORMAL)
        table, rescales = _shapes(raw, scores, shares, raw_line)
        intervals = np.array(ends)[:, index]
        return _Coding(ORDINAL, table, index, intervals, rescales=rescales, raw_line=raw_line)
    # Rounded values are spread over their step, so that they have a density.
    steps = np.diff(distinct)
    step = np.minimum(np.r_[steps[0], steps], np.r_[steps, steps[-1]]) * (sizes > 1)
    spread = values + step[index] * (jitter - 0.5)
    responses = {RAW: standardise(spread)} if is_tame else {}
    departure = marginal_non_normality(responses[RAW]) if is_tame else np.inf
    other, raw_line = scores, is_tame
    if departure and min(spread.min(), distinct[0]) > 0:
        logs = standardise(np.log(spread))
        if marginal_non_normality(logs) < min(departure / 4, rows / 30):
            responses[LOG], other, raw_line = logs, np.log(distinct), False
    if departure and LOG not in responses:
        tied = ndtri((before[index] + 0.5 + (sizes[index] - 1) * jitter) / rows)
        responses[RANKS] = standardise(tied if len(distinct) < rows else scores[index])
    table, rescales = _shapes(raw, other if departure else raw, shares, raw_line, scores)
    scales = (*responses, -1)
    return _Coding(
        CONTINUOUS,
        table,
        index,
        np.array([*responses.values()]),
        scales[:2],
        1,
        rescales,
        raw_line,
        unresolved_detail(responses[RAW], departure) if is_tame and departure else 0.0,
    )


def _has_heap(sizes: Ints) -> bool:
    """From how many rows have each value, in order."""
    limit = (sizes[[0, -1]] > _LIMIT * sizes.sum()) & (sizes[[0, -1]] > 2 * sizes[[1, -2]])
    return bool(limit.any() or sizes.max() > max(_HEAP * sizes.sum(), 2))


def _shapes(
    raw: Floats, other: Floats, shares: Floats, raw_line: bool, scores: Floats | None = None
) -> tuple[Floats, bool]:
    """An ordered variable's columns at its distinct values, and whether one is a rescaling.

    The bends are a hyperbola and then cosines of the normal scores, made orthonormal. A prior that
    shrinks the later ones harder makes them a smoothing spline.
    """
    other = _standard(other, shares)
    scores = other if scores is None else scores
    line, second = (raw, other) if raw_line else (other, raw)
    rescales = len(raw) > MOST_COLUMNS and shares @ (raw * other) < 0.998
    waves = np.polynomial.chebyshev.chebvander(np.sin(np.pi / 2 * np.tanh(scores / 2)), _BENDS - 1)
    functions = [waves[:, 0], line, *[second] * int(rescales), np.hypot(1, scores), *waves.T[1:]]
    roots = np.sqrt(shares)
    bends = np.linalg.qr((np.array(functions[: len(raw)]) * roots).T)[0].T[2:] / roots
    squashed = _standard(np.tanh(line), shares)
    return np.vstack([line, bends[: int(rescales)], squashed, bends[int(rescales) :]]), bool(
        rescales
    )


def _standard(values: Floats, shares: Floats) -> Floats:
    centred = values - shares @ values
    centred /= np.abs(centred).max()
    return np.asarray(centred / np.sqrt(shares @ centred**2))
