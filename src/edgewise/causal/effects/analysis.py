"""The estimates under one adjustment set: terms are chosen, cells imputed, and the fits pooled."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.columns import orthonormal
from edgewise.causal.effects.doses import curve, mean_and_slope
from edgewise.causal.effects.flexibility import further_terms
from edgewise.causal.effects.groups import Weighting
from edgewise.causal.effects.imputation import imputations
from edgewise.causal.effects.measures import Measures, of_groups, of_slope
from edgewise.causal.effects.outcome import Covariates, OutcomeModel
from edgewise.causal.effects.overlap import Propensities
from edgewise.causal.effects.regression import WorkingModel, regress, with_constant
from edgewise.causal.effects.sampling import LinearEstimate, pooled
from edgewise.causal.effects.study import Doses, Groups, Study
from edgewise.causal.effects.thresholds import THRESHOLDS
from edgewise.causal.statistics.scales import standardised
from edgewise.causal.terms import bend_terms, main_terms, natural_spline, stacked
from edgewise.data.table import Column

# A change of the cause, or a place on its curve, and a level of the outcome.
Key = tuple[str | int, str | None]
# Beyond this many cells of terms, imputations are slow, and fewer are made where little is missing.
_MANY_CELLS = 200_000


class IncomparableError(Exception):
    """The covariates all but decide the cause."""


@dataclass(frozen=True)
class Analysis:
    measures: dict[Key, Measures]
    # The rows of the study that the estimate is for, and whether want of overlap narrowed them.
    rows: Ints
    restricted: bool = False
    # The share of the rows asked about that have no counterpart in some other group.
    unmatched: float = 0.0
    # Each main term's standardised difference between the groups, before and after weighting.
    balance: Floats | None = None
    # The share of a dose's variance that the covariates explain.
    explained: float = 0.0
    imputations: int = 0


def analyse(study: Study, columns: list[Column], seed: int, *, with_curve: bool) -> Analysis:
    """`columns` hold the study's rows."""
    mains = [main_terms(column) for column in columns]
    main_count = sum(map(len, mains))
    rng = np.random.default_rng(seed)
    ends = np.cumsum([len(block) for block in mains], dtype=np.int64)
    categories = [
        np.arange(end - len(block), end)
        for column, block, end in zip(columns, mains, ends, strict=True)
        if column.kind == "categorical"
    ]
    terms = stacked(mains, len(study.rows))
    if len(terms):
        completed = next(_completions(study, terms, categories, 1, rng))
        terms = np.vstack([terms, *_further_terms(study, columns, mains, completed)])
    analyses: list[Analysis] = []
    modifiers = None
    for completed in _completions(study, terms, categories, _imputation_count(terms), rng):
        covariates = _covariates(study, completed)
        if modifiers is None:
            modifiers = _modifiers(study, covariates, main_count)
        covariates = replace(covariates, modifiers=covariates.modifiers[modifiers])
        if isinstance(study.cause, Doses):
            analyses.append(_of_doses(study, study.cause, covariates, completed, with_curve))
        else:
            restricted = analyses[0].restricted if analyses else None
            analyses.append(_of_groups(study, study.cause, covariates, completed, restricted))
    return _pooled(analyses, main_count)


def _further_terms(
    study: Study, columns: list[Column], mains: list[Floats], completed: Floats
) -> list[Floats]:
    def models(further: Floats) -> list[WorkingModel]:
        covariates = _covariates(study, np.vstack([completed, further]))
        plain = replace(covariates, modifiers=covariates.modifiers[:0])
        return [*_cause_models(study, plain), *(m.fit for m in _outcome_models(study, plain))]

    budget = max(study.budget // 2 - len(completed), study.budget // 6)
    bends = [bend_terms(column) for column in columns]
    return further_terms(mains, bends, models, study.sampling, budget)


def _imputation_count(terms: Floats) -> int:
    if terms.size < _MANY_CELLS:
        return THRESHOLDS.imputations
    lacking = np.isnan(terms).mean(axis=1).max()
    return int(np.clip(2 * lacking * THRESHOLDS.imputations, 5, THRESHOLDS.imputations))


def _completions(
    study: Study, terms: Floats, categories: list[Ints], count: int, rng: np.random.Generator
) -> Iterator[Floats]:
    """Each level of the cause has imputation models of its own, if it has the rows for them."""
    if not np.isnan(terms).any():
        return iter([terms])
    sampling = study.sampling
    outcomes = np.array(list(study.plain_outcomes.values()))
    if study.time is not None:
        ranks = np.searchsorted(np.sort(study.time), study.time) / len(study.time)
        outcomes = np.vstack([*study.outcomes.values(), -np.log1p(-ranks)])
    outcomes = standardised(outcomes)
    if not study.of_risks:  # A bounded or skewed covariate is not linear in the outcome.
        knots = np.unique(np.quantile(outcomes[0], (0.1, 0.5, 0.9)))
        outcomes = np.vstack([outcomes, standardised(natural_spline(outcomes[0], knots))])
    known = [study.exposure, outcomes, sampling.weights[None] - 1]
    if sampling.clusters is not None:
        known.append(sampling.cluster_means(np.vstack([study.exposure, outcomes])))
    groups = study.groups
    observed = np.bincount(groups, ~np.isnan(terms).any(axis=0))
    if isinstance(study.cause, Doses) or observed.min() < 2 * THRESHOLDS.rows_per_term * (
        len(terms) + 2
    ):
        groups = np.zeros_like(groups)
        known += [row * outcomes for row in study.exposure]
    return imputations(terms, categories, with_constant(*known), groups, count, rng)


def _covariates(study: Study, terms: Floats) -> Covariates:
    """A cluster's means stand for it (Mundlak 1978; Arkhangelsky and Imbens 2024)."""
    if not study.within:
        return Covariates(terms, terms)
    shares = study.sampling.cluster_means(study.exposure)
    means = [shares, study.sampling.cluster_means(terms)]
    modifiers = terms[:0]
    if isinstance(study.cause, Groups):
        bounded = np.clip(np.vstack([1 - shares.sum(axis=0), shares]), 1e-3, None)
        means.append(np.log(bounded[1:] / bounded[0]))
        modifiers = np.vstack([terms, shares - shares.mean(axis=1, keepdims=True)])
    block = np.vstack(means)
    block = block - block.mean(axis=1, keepdims=True)
    block = orthonormal(block[block.std(axis=1) > 1e-9]) * np.sqrt(len(study.rows))
    return Covariates(np.vstack([terms, block]), modifiers, within=True)


def _cause_models(study: Study, covariates: Covariates) -> list[WorkingModel]:
    weights = study.sampling.weights
    if isinstance(study.cause, Groups):
        return Propensities.fit(study.cause.codes, covariates, study.sampling).fits
    return [regress(with_constant(covariates.terms), study.exposure[0], weights, logistic=False)]


def _outcome_models(study: Study, covariates: Covariates) -> list[OutcomeModel]:
    return [
        OutcomeModel(study.exposure, covariates, values, study.sampling, logistic=study.of_risks)
        for values in study.plain_outcomes.values()
    ]


def _modifiers(study: Study, covariates: Covariates, main_count: int) -> Ints:
    """The main terms if each group can bear a slope for each, and those that a test asks for."""
    candidates = covariates.modifiers
    granted = 0
    if isinstance(study.cause, Groups):
        rarest = min(np.bincount(study.groups).min(), study.sampling.units / 2)
        if study.of_risks:
            events = [np.bincount(study.groups, v) for v in study.plain_outcomes.values()]
            rarest = min(rarest, np.min(events), np.min(np.bincount(study.groups) - events))
        granted = main_count if rarest >= THRESHOLDS.rows_per_modifier * main_count else 0
    if granted == len(candidates):
        return np.arange(granted)
    models = _outcome_models(study, replace(covariates, modifiers=candidates[:granted]))
    p_values = np.array(
        [
            min(model.fit.p_value(study.exposure * term, study.sampling) for model in models)
            for term in candidates[granted:]
        ]
    )
    wanted = min(int((p_values < THRESHOLDS.modifier_level).sum()), max(study.budget // 6, 1))
    return np.hstack([np.arange(granted), granted + np.sort(np.argsort(p_values)[:wanted])])


def _of_doses(
    study: Study, cause: Doses, covariates: Covariates, own: Floats, with_curve: bool
) -> Analysis:
    (model,) = _cause_models(study, covariates)
    explained = 1 - float(model.residuals.var())
    if explained > THRESHOLDS.copy_fit:
        raise IncomparableError
    measures: dict[Key, Measures] = {}
    for level, values in study.outcomes_given(own).items():
        given = covariates, values, study.sampling
        found = mean_and_slope(cause.values, *given, logistic=study.of_risks)
        change = "per level" if cause.levels else "per unit"
        measures[change, level] = of_slope(*found, study.sampling, risks=study.of_risks)
        if with_curve:
            stepped = bool(cause.levels)
            found = curve(
                cause.values, cause.grid, *given, logistic=study.of_risks, stepped=stepped
            )
            for place in range(len(cause.grid)):
                pair = [cause.reference, place]
                measures[place, level] = of_groups(found[0][pair], found[1][pair], study.sampling)
    return Analysis(measures, np.arange(len(study.rows)), explained=explained)


def _of_groups(
    study: Study, cause: Groups, covariates: Covariates, own: Floats, restricted: bool | None
) -> Analysis:
    """`restricted` is what the first imputation decided, which the others follow."""
    sampling, groups, treated = study.sampling, cause.codes, study.treated
    propensities = Propensities.fit(groups, covariates, sampling)
    lacking = propensities.unmatched()
    unmatched = lacking[0] if treated else lacking.any(axis=0)
    asked_about = groups > 0 if treated else np.ones(len(groups), dtype=np.bool_)
    share = float(np.average(unmatched, weights=sampling.weights * asked_about))
    if restricted is None:
        restricted = share > THRESHOLDS.most_extrapolated
    kept = propensities.relevant_to_treated() if treated else asked_about
    if restricted:
        kept = kept & propensities.overlapping(treated=treated)
    matched = np.bincount(groups[kept & ~unmatched], minlength=len(cause.levels))
    if matched.min() < THRESHOLDS.fewest_counterparts:
        raise IncomparableError
    rows = np.flatnonzero(kept)
    if not kept.all():
        sampling = sampling.take(rows)
        covariates = Covariates(
            covariates.terms[:, rows], covariates.modifiers[:, rows], covariates.within
        )
        propensities = Propensities.fit(groups[rows], covariates, sampling)
    weighting = Weighting(propensities, covariates, sampling, treated)
    measures: dict[Key, Measures] = {}
    for level, values in study.outcomes_given(own).items():
        means, influences = weighting.means(values[rows], logistic=study.of_risks)
        for group, name in enumerate(cause.levels[1:], 1):
            pair = [0, group]
            sizes = weighting.sizes[pair] if study.of_risks else None
            measures[f"{name} against {cause.levels[0]}", level] = of_groups(
                means[pair], influences[pair], sampling, sizes
            )
    before = (groups == np.arange(len(cause.levels))[:, None]) * study.sampling.weights
    after = np.zeros_like(before)
    after[:, rows] = weighting.weights * sampling.weights
    return Analysis(measures, rows, restricted, share, _balance(own, before, after))


def _balance(terms: Floats, before: Floats, after: Floats) -> Floats:
    """Of the group that differs most from the first, in the groups' pooled standard deviation."""
    before = before / before.sum(axis=1, keepdims=True)
    variances = (terms * terms) @ before.T - (terms @ before.T) ** 2
    scale = np.sqrt(np.maximum(variances.mean(axis=1), 1e-12))
    differences = np.array([(w[1:] - w[0]) @ terms.T / scale for w in (before, after)])
    largest = np.abs(differences).argmax(axis=1)[:, None]
    return np.asarray(np.take_along_axis(differences, largest, axis=1)[:, 0])


def _pooled(analyses: list[Analysis], main_count: int) -> Analysis:
    first = analyses[0]
    drawn: dict[Key, dict[str, list[LinearEstimate]]] = defaultdict(lambda: defaultdict(list))
    for analysis in analyses:
        for key, measures in analysis.measures.items():
            for name, estimate in measures.items():
                drawn[key][name].append(estimate)
    balances = [a.balance[:, :main_count] for a in analyses if a.balance is not None]
    return replace(
        first,
        measures={
            key: {n: pooled(each) for n, each in found.items()} for key, found in drawn.items()
        },
        balance=np.mean(balances, axis=0) if balances else None,
        imputations=len(analyses) if len(analyses) > 1 else 0,
    )
