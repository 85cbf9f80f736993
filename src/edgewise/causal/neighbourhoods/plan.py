"""How much work the neighbourhoods and the committee do, for each use of them."""

from dataclasses import dataclass, replace

import numpy as np

from edgewise.causal.options import CausalOptions
from edgewise.causal.statistics.sample import Sample


@dataclass(frozen=True)
class NeighbourhoodPlan:
    # RLVQ screens, and each variable's neighbourhood stands by itself. Otherwise marginal
    # association screens, and a pair that either variable separates is dropped by both.
    published: bool
    # How many variables pass the screen.
    candidates: int
    # A test is given at most this many variables, and a search tries so many sets of each size.
    most_given: int
    tries: int
    alpha: float
    seed: int
    # The searches of HITON and PC are `Rationed` to this: in full up to nine neighbours.
    budget: int = 100_000
    # The members see more than `whole` neighbours in groups, with so many dependent pairs in each.
    whole: int = 10
    most_joined: int = 15
    # A longer table is thinned to this many rows; and to this many for LiNGAM.
    rows: int = 1 << 62
    lingam_rows: int = 10_000
    # EPC simulates this many networks of each class.
    networks: int = 10_000
    # Unless all is discrete, missing values are left out pair by pair: no pass per test.
    pairwise: bool = False


def published_plan(alpha: float, seed: int) -> NeighbourhoodPlan:
    return NeighbourhoodPlan(
        published=True, candidates=30, most_given=3, tries=5000, alpha=alpha, seed=seed, whole=20
    )


def thorough_plan(size: int, alpha: float, seed: int) -> NeighbourhoodPlan:
    """For neighbourhoods that are an answer in themselves."""
    # The candidates are the best of many, so the level falls as their number grows.
    alpha *= min(1.0, 10 / size)
    return NeighbourhoodPlan(
        published=False, candidates=256, most_given=3, tries=500, alpha=alpha, seed=seed
    )


def plan_for(options: CausalOptions, size: int) -> NeighbourhoodPlan:
    if options.preset == "paper":
        return published_plan(options.alpha, options.seed)
    plan = thorough_plan(size, options.alpha, options.seed)
    if not options.reconciles:
        return plan
    # The votes only start the search, which looks for further neighbours itself.
    return replace(
        plan,
        candidates=16,
        most_given=2,
        tries=30,
        budget=8000,
        whole=0,
        most_joined=6,
        rows=8192,
        lingam_rows=2000,
        networks=2000,
        pairwise=True,
    )


def thinned(sample: Sample, rows: int, seed: int) -> Sample:
    """At most `rows` rows, drawn from their canonical order."""
    if sample.rows <= rows:
        return sample
    return sample.resample(np.random.default_rng(seed).choice(sample.rows, rows, replace=False))
