"""Whom an estimate is for, and the notes on overlap, balance and imputation."""

import pandas as pd

from edgewise.causal.columns import complete_rows, present
from edgewise.causal.effects.analysis import Analysis
from edgewise.causal.effects.study import Groups, Study
from edgewise.causal.effects.thresholds import THRESHOLDS
from edgewise.causal.effects.wording import plain, with_interval
from edgewise.data.table import Column
from edgewise.messages import Note, listed

# A smaller share of rows without counterparts is in the tails of any study.
_WORTH_A_NOTE = 0.02


def population(study: Study, analysis: Analysis, cause: str) -> str:
    count = len(analysis.rows)
    if not study.treated or not isinstance(study.cause, Groups):
        if analysis.restricted:
            return f"the {count:,} of {len(study.rows):,} rows that have counterparts"
        return f"all {count:,} rows used"
    treated = int((study.cause.codes[analysis.rows] > 0).sum())
    whom = f"the treated: the {treated:,} rows with {cause} = {' or '.join(study.cause.levels[1:])}"
    matched = " that have counterparts" if analysis.restricted else ""
    return f"{whom}{matched}, against {count - treated:,} others in their range"


def undecided_notes(names: tuple[str, ...], cause: str) -> list[Note]:
    message = (
        f"The answers differ by {listed(names, 8)}: it is undecided whether each confounds the "
        f"effect or follows from {cause}. To settle it, give --adjust, or learn the graph again "
        "with --tier."
    )
    return [Note("undecided", message, names)] if names else []


def arrows_note(analysis: Analysis, names: tuple[str, ...], coverage: float) -> Note:
    """What the first estimate would be, if these learned effects were confounders after all."""
    (_, level), measures = next(iter(analysis.measures.items()))
    difference = measures["difference"]
    numbers = with_interval(
        difference.value, *difference.interval(coverage), 1 if level is None else 100
    )
    message = (
        f"If {listed(names, 8)} in fact came before the cause, the first estimate would be "
        f"{numbers}. A learned arrow can be wrong: --tier or --adjust overrules it."
    )
    return Note("learned-arrows", message, names)


def overlap_notes(analysis: Analysis, balance: pd.DataFrame, cause: str) -> list[Note]:
    notes = []
    lacking = (
        f"{analysis.unmatched:.0%} of the rows asked about have no counterpart at another level "
        f"of {cause}"
    )
    if analysis.restricted:
        telling = balance.loc[balance["before"].abs().nlargest(3).index]
        traits = "; ".join(_trait(*row) for row in telling.iloc[:, :4].to_numpy().tolist())
        message = f"{lacking}, so the estimate is only for those that do. Among these, {traits}."
        notes.append(Note("overlap", message, tuple(telling["variable"].unique())))
    elif analysis.unmatched > _WORTH_A_NOTE:
        message = f"{lacking}. For them the estimate rests on the model of the outcome."
        notes.append(Note("overlap", message))
    before, after = (balance[when].abs() for when in ("before", "after"))
    message = (
        f"Balance: the largest standardised difference is {before.max():.2f} before weighting, "
        f"and {after.max():.2f} after."
    )
    uneven = balance.loc[after[after > THRESHOLDS.imbalance].nlargest(len(after)).index]
    names = tuple(uneven["variable"].unique())
    if names:
        message += f" It stays above {THRESHOLDS.imbalance:g} for {listed(names)}."
    return [*notes, Note("balance", message, names)]


def dose_notes(analysis: Analysis, cause: str) -> list[Note]:
    message = (
        f"The covariates explain {analysis.explained:.0%} of the variance of {cause}. The slope "
        "compares nearby doses, and far doses on the curve rest on the model of the outcome."
    )
    return [Note("overlap", message)] if analysis.explained > 0.5 else []


def _trait(variable: str, level: object, mean: float, mean_used: float) -> str:
    if isinstance(level, str):
        return f"{mean_used:.0%} have {variable} = {level} ({mean:.0%} of all)"
    return f"the mean of {variable} is {plain(mean_used)} ({plain(mean)} in all)"


def imputation_notes(analysis: Analysis, columns: list[Column]) -> list[Note]:
    if not analysis.imputations:
        return []
    names = tuple(column.name for column in columns if not present(column).all())
    message = (
        f"Missing values of {listed(names)} in {int((~complete_rows(columns)).sum()):,} rows were "
        f"imputed {analysis.imputations} times, and the interval allows for it."
    )
    return [Note("imputed", message, names)]
