"""The statistical thresholds behind an effect, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EffectThresholds:
    # An arrow that is less sure than this does not keep a variable from being a confounder.
    firm_arrow: float = 0.8
    # The fall in χ² by which the outcome must explain a variable's tie to the cause, to be taken
    # for that variable's cause: a likelihood ratio of about 50.
    explained_away: float = 8.0
    # Undecided variables that together move an estimate by less, in standard errors, need no
    # second answer: a bias of this size leaves a 95% interval covering 94%.
    negligible_shift: float = 0.3
    # The share of a column's variance that a formula must explain. Rounded inputs leave about
    # 0.001 unexplained, and a repeated measurement at least 0.01.
    formula_fit: float = 0.998
    # The same for a copy on another scale, which only its own rounding sets apart.
    copy_fit: float = 0.9995

    # The rows that a covariate's term needs. With fewer, the covariates are screened, which loses
    # weak confounders. Bends and products need twice as many.
    rows_per_term: int = 4
    # With this many rows of the smallest group for each term, each group has a model of its own.
    rows_per_modifier: int = 20
    # The level of the score test for a covariate's bend. A false bend costs a few degrees of
    # freedom and a missed one a bias, so it is not corrected for the number of covariates.
    bend_level: float = 0.05
    # The same for all products of two covariates together, and for each modifier of the effect.
    product_level: float = 0.1
    modifier_level: float = 0.01

    # The prior variance of a row's log odds of the cause, however many terms share it. With a
    # fixed prior on each term, dozens of them overfit, and the weights become noise.
    logit_variance: float = 4.0
    # A row has no counterpart in a group if it is this much less likely to be in it than the
    # average row is, and less likely than all but this few of the group's own rows.
    unlikely: float = 0.1
    fewest_counterparts: int = 3
    # With a larger share of such rows, the estimate is restricted to where the groups overlap.
    most_extrapolated: float = 0.2
    # The usual bound on a standardised difference after weighting.
    imbalance: float = 0.1

    # Fewer clusters than this give no usable variance, so they are compared within as strata.
    fewest_clusters: int = 10
    # The share of the rows whose clusters must vary in the cause, for a comparison within them.
    varying_clusters: float = 0.1

    # The share of every group that must still be at risk at the default horizon.
    at_risk: float = 0.1

    # With half the information missing, 20 imputations widen an interval by 3%.
    imputations: int = 20


THRESHOLDS = EffectThresholds()
