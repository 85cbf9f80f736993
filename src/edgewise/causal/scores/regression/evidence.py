"""A family's evidence: its lines, and then whatever further terms pay, on its better scale."""

import math

from edgewise.causal.scores.model import IMPOSSIBLE
from edgewise.causal.scores.regression.arithmetic import total
from edgewise.causal.scores.regression.basis import (
    CONTINUOUS,
    LINE,
    NOMINAL,
    PRODUCT,
    RESCALING,
    SPREAD,
)
from edgewise.causal.scores.regression.continuous import noise_evidence, spread_slopes
from edgewise.causal.scores.regression.estimates import estimate_changes
from edgewise.causal.scores.regression.logit import start_at_margin
from edgewise.causal.scores.regression.newton import evaluate, maximise, weigh
from edgewise.causal.scores.regression.terms import (
    add_coefficient,
    add_term,
    term_cost,
    test_product,
    test_term,
)
from edgewise.causal.scores.regression.workspace import (
    CHILD,
    COEFFICIENTS,
    HAS_SPREAD,
    KEEP,
    NOISE_VARIANCE,
    OWN,
    PRODUCTS,
    ROWS,
    SCALE,
    TERMS,
    Workspace,
)
from edgewise.runtime.jit import kernel

_MOST_PASSES = 4
# A pass takes the terms that gain this share of the best. Weaker ones may only stand in for it.
_WITH_THE_BEST = 0.2
# Terms that gain less leave the residuals as they were, so no further pass is made.
_SLIGHT = 15.0
_OWN_PRECISIONS = (0.1, 25.0, 100.0)


@kernel(helper=True, allocates=False)
def family_evidence(fit: Workspace) -> float:
    """The score of the query's family. With KEEP set, its fit stays in the workspace."""
    child, size = fit.query.sizes[0], fit.query.sizes[1]
    scales = 1 + (fit.basis.scales[child, 1] >= 0)
    best, chosen = IMPOSSIBLE, 0
    for turn in range(scales + fit.state[KEEP]):
        scale = turn if turn < scales else chosen
        if turn == scales and fit.state[SCALE] == chosen:
            break
        # The first time round fills the baseline, so that the kernel holds one copy of the fit.
        for parents in range(0 if math.isnan(fit.baselines[child, scale]) else 1, 2):
            evidence = _select(fit, child, scale, size * parents)
            if not parents:
                unresolved = 0.0 if scale else fit.basis.unresolved[child]
                fit.baselines[child, scale] = evidence + unresolved
        gain = evidence - fit.baselines[child, scale] if evidence > IMPOSSIBLE else IMPOSSIBLE
        if gain > best:
            best, chosen = gain, scale
            if fit.query.sizes[2] > size or not fit.state[KEEP]:
                estimate_changes(fit)
    return best


@kernel(helper=True, allocates=False)
def _select(fit: Workspace, child: int, scale: int, size: int) -> float:
    """The evidence of the best terms found in the first `size` members."""
    state, kept, best = fit.state, fit.vectors[6], IMPOSSIBLE
    if not _start(fit, child, scale, size):
        return IMPOSSIBLE
    continuous = fit.basis.kinds[child] == CONTINUOUS
    counts, variance, gain = (0, 0, 0, 0), 1.0, math.inf
    for passes in range(_MOST_PASSES + 1):
        evidence = maximise(fit) + (noise_evidence(fit) if continuous else 0.0)
        for term in range(state[TERMS]):
            if term >= counts[1]:
                fit.term_costs[term] = term_cost(fit, term)
            evidence -= fit.term_costs[term]
        failed = passes > 0 and not evidence > best
        if failed:
            state[COEFFICIENTS], state[TERMS], state[PRODUCTS], state[HAS_SPREAD] = counts
            fit.numbers[NOISE_VARIANCE] = variance
            for i in range(state[COEFFICIENTS]):
                fit.values[i] = kept[i]
            evaluate(fit, False)
        if continuous and not state[HAS_SPREAD]:
            spread_slopes(fit)
        weigh(fit, fit.basis.predictors[child] + continuous)
        if failed:
            break
        best, variance = evidence, fit.numbers[NOISE_VARIANCE]
        counts = state[COEFFICIENTS], state[TERMS], state[PRODUCTS], state[HAS_SPREAD]
        for i in range(state[COEFFICIENTS]):
            kept[i] = fit.values[i]
        gain = _add_best_terms(fit, size) if gain > _SLIGHT and passes < _MOST_PASSES else 0.0
        if not gain:
            break
    return best


@kernel(helper=True, allocates=False)
def _start(fit: Workspace, child: int, scale: int, size: int) -> bool:
    """Set up the intercepts and the lines, if there are rows enough."""
    basis, state = fit.basis, fit.state
    state[CHILD], state[SCALE] = child, scale
    state[COEFFICIENTS] = state[TERMS] = state[PRODUCTS] = state[HAS_SPREAD] = 0
    fit.numbers[ROWS], fit.numbers[NOISE_VARIANCE] = total(basis.used[basis.used_of[child]]), 1.0
    for own in range(OWN):
        add_coefficient(fit, -1, 0, _OWN_PRECISIONS[own])
    for predictor in range(basis.predictors[child]):
        add_coefficient(fit, predictor, 0, 1e-3)
    if basis.kinds[child] == NOMINAL:
        start_at_margin(fit)
    fits = fit.numbers[ROWS] > 1 and basis.predictors[child] > 0
    for place in range(size):
        fits = fits and add_term(fit, LINE, place, place, 0.0)
    return bool(fits)


@kernel(helper=True, allocates=False)
def _add_best_terms(fit: Workspace, size: int) -> float:
    """Test every term that is not in yet, add the best, and return the greatest gain."""
    members, offers, count, best = fit.query.members, fit.offers, 0, 0.0
    for first in range(size):
        for option in range(RESCALING, PRODUCT + first):
            kind, second = min(option, PRODUCT), option - PRODUCT if option >= PRODUCT else first
            if _has_term(fit, kind, first, second):
                continue
            if kind == PRODUCT:
                gain, variance = test_product(fit, members[first], members[second])
            else:
                gain, variance = test_term(fit, kind, members[first])
            if gain > 0 and count < len(offers):
                offer = offers[count]
                offer[0], offer[1], offer[2], offer[3], offer[4] = (
                    kind,
                    first,
                    second,
                    gain,
                    variance,
                )
                count, best = count + 1, max(best, gain)
    added, in_mean = False, 0.0
    for offer in offers[:count]:
        in_mean = max(in_mean, offer[3] if offer[0] != SPREAD else 0.0)
    # What the mean still lacks looks like an uneven spread, so that waits for a later pass.
    waits = in_mean > max(_SLIGHT, _WITH_THE_BEST * best)
    for offer in offers[:count]:
        if offer[3] >= _WITH_THE_BEST * best and not (waits and offer[0] == SPREAD):
            added |= add_term(fit, int(offer[0]), int(offer[1]), int(offer[2]), offer[4])
    return best if added else 0.0


@kernel(helper=True, allocates=False)
def _has_term(fit: Workspace, kind: int, first: int, second: int) -> bool:
    found = False
    for term in fit.terms[: fit.state[TERMS]]:
        found |= term[0] == kind and term[1] == first and term[2] == second
    return found
