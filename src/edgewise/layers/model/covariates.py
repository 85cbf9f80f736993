"""Covariates as columns of numbers, encoded alike for fitting and for new samples."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from edgewise.arrays import Floats
from edgewise.data.table import MISSING_LEVEL, Column, Table
from edgewise.layers.model.record import CovariateTerm
from edgewise.messages import InputError, listed, resolve_name


def terms_of(table: Table) -> tuple[CovariateTerm, ...]:
    """A term for each number, and one for each level but the first of each category."""
    terms = []
    for column in table.columns:
        if column.kind == "continuous":
            terms.append(CovariateTerm(column.name, float(np.nanmean(column.values))))
            continue
        seen = column.values[column.values != MISSING_LEVEL]
        terms += [
            CovariateTerm(column.name, float(np.mean(seen == code)), level, column.levels)
            for code, level in enumerate(column.levels)
            if code > 0
        ]
    return tuple(terms)


def design(terms: Sequence[CovariateTerm], table: Table) -> Floats:
    """The table's rows × terms, centred as in the fit, with 0 for a missing value."""
    columns = {column.name: column for column in table.columns}
    encoded = np.empty((table.rows, len(terms)))
    for place, term in enumerate(terms):
        column = columns[resolve_name(term.covariate, columns, "covariate")]
        values = column.values if term.level is None else _indicator(column, term)
        encoded[:, place] = values - term.centre
    return np.nan_to_num(encoded)


def levels_of(terms: Sequence[CovariateTerm]) -> dict[str, tuple[str, ...]]:
    """Each covariate's levels, which are () for a number."""
    return {term.covariate: term.levels for term in terms}


def _indicator(column: Column, term: CovariateTerm) -> Floats:
    known = pd.Index(term.levels).get_indexer(pd.Index(column.levels))
    if unseen := [repr(level) for level, at in zip(column.levels, known, strict=True) if at < 0]:
        raise InputError(
            f"The covariate {column.name!r} has {listed(unseen)}, but the model was fitted on "
            f"{listed(map(repr, term.levels))}. Correct those cells, or leave them empty to "
            "stand for the average."
        )
    is_level = np.array([level == term.level for level in column.levels] + [np.nan])
    return is_level[column.values]
