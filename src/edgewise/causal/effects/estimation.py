"""The total effect of one variable on another, from a learned graph and its data."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from edgewise.causal.effects.adjustment import Adjuster
from edgewise.causal.effects.analysis import Analysis, IncomparableError, analyse
from edgewise.causal.effects.answer import Answer
from edgewise.causal.effects.cautions import (
    arrows_note,
    dose_notes,
    imputation_notes,
    overlap_notes,
    population,
    undecided_notes,
)
from edgewise.causal.effects.frames import balance_frame, curve_frame, estimates_frame
from edgewise.causal.effects.question import Question
from edgewise.causal.effects.study import Doses, Study, select_study
from edgewise.causal.effects.thresholds import THRESHOLDS
from edgewise.causal.effects.variables import Variables
from edgewise.causal.lags import split_lag
from edgewise.data.table import Column, Table
from edgewise.messages import InputError, Note, listed
from edgewise.result import Result
from edgewise.runtime.executor import Runtime


def estimate_effect(result: Result, table: Table, question: Question, runtime: Runtime) -> Answer:
    """`table` is the one that the graph was learned from, or another with the same columns."""
    variables = Variables.of(result, table, question.cause)
    question = _spelt_as_in(variables, question)
    adjuster = Adjuster(result, variables, question)
    study, notes = select_study(variables, question, adjuster.undisturbed())
    adjustments = adjuster.adjustments(study)
    seed = int(result.run.get("settings", {}).get("seed", 0))
    sets = adjustments.sets

    def under(names: tuple[str, ...]) -> Analysis:
        columns = _covariates(variables, study, names)
        try:
            return analyse(study, columns, seed, with_curve=names == sets[0])
        except IncomparableError:
            raise _incomparable(question, columns) from None

    analyses = _distinct(dict(zip(sets, runtime.map(under, sets), strict=True)))
    undecided = tuple(n for n in adjustments.undecided if any(n not in kept for kept in analyses))
    adjustment, first = next(iter(analyses.items()))
    columns = _covariates(variables, study, adjustment)
    crude = analyse(replace(study, within=False), [], seed, with_curve=False)
    notes = [
        *undecided_notes(undecided, question.cause),
        *adjustments.notes,
        *notes,
        *imputation_notes(first, columns),
    ]
    if adjustments.excluded:
        with suppress(InputError):
            otherwise = under((*adjustment, *adjustments.excluded))
            notes.append(arrows_note(otherwise, adjustments.excluded, question.coverage))
    if weights := variables.design.weights_name:
        notes.append(Note("weights", f"Rows are weighted by {weights}.", (weights,)))
    curve = balance = None
    if isinstance(study.cause, Doses):
        curve = curve_frame(study.cause, first, question.coverage)
        notes += dose_notes(first, question.cause)
    elif first.balance is not None and first.balance.size:
        asked = study.sampling.weights * (study.groups > 0 if study.treated else 1)
        used = asked * np.isin(np.arange(len(asked)), first.rows)
        balance = balance_frame(columns, first.balance, asked, used)
        notes += overlap_notes(first, balance, question.cause)
    return Answer(
        question.cause,
        question.outcome,
        estimates_frame(analyses, crude, question.coverage),
        "overlap" if first.restricted else question.estimand,
        population(study, first, question.cause),
        notes,
        curve=curve,
        balance=balance,
        horizon=study.horizon,
        undecided=undecided,
        confounded=adjustments.confounded,
        coverage=question.coverage,
    )


def _spelt_as_in(variables: Variables, question: Question) -> Question:
    cause, outcome = variables.resolve(question.cause), variables.resolve(question.outcome)
    if cause == outcome:
        raise InputError(f"{question.cause!r} and {question.outcome!r} are the same variable.")
    if cause in variables.design.survival:
        raise InputError(f"{cause} is a censored outcome, so it cannot be the cause.")
    if variables.lags and split_lag(outcome)[1]:
        raise InputError(f"Name the outcome without a lag: {split_lag(outcome)[0]!r}.")
    adjust = question.adjust
    if adjust is not None:
        cluster = (variables.design.cluster_name or "").casefold()
        names = (variables.resolve(name) for name in adjust if name.casefold() != cluster)
        adjust = tuple(dict.fromkeys(names))
    return replace(question, cause=cause, outcome=outcome, adjust=adjust)


def _covariates(variables: Variables, study: Study, names: tuple[str, ...]) -> list[Column]:
    return [*study.columns(variables.named(names)), *filter(None, [study.strata])]


def _distinct(analyses: dict[tuple[str, ...], Analysis]) -> dict[tuple[str, ...], Analysis]:
    """Without the answers that are all but the same as an earlier one."""

    def alike(a: Analysis, b: Analysis) -> bool:
        pairs = ((a.measures[key]["difference"], m["difference"]) for key, m in b.measures.items())
        return all(abs(x.value - y.value) < THRESHOLDS.negligible_shift * x.error for x, y in pairs)

    kept: dict[tuple[str, ...], Analysis] = {}
    for names, analysis in analyses.items():
        if not any(alike(earlier, analysis) for earlier in kept.values()):
            kept[names] = analysis
    return kept


def _incomparable(question: Question, columns: list[Column]) -> InputError:
    return InputError(
        f"The effect of {question.cause} on {question.outcome} cannot be measured: "
        f"{question.cause} hardly varies among rows that are alike in "
        f"{listed(column.name for column in columns)}. If one of these is no confounder, name the "
        "others with --adjust. If one was assigned its level as a whole, name it with --cluster."
    )
