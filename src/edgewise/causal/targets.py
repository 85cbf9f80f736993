"""Grow outward from the targets, so that the search never sees the rest of the table."""

import math

import numpy as np

from edgewise.causal.fitting import fit_dag
from edgewise.causal.lists import padded
from edgewise.causal.neighbourhoods.curved import curved_neighbours
from edgewise.causal.neighbourhoods.find import Neighbourhoods
from edgewise.causal.neighbourhoods.knowledge import allowed_pairs
from edgewise.causal.neighbourhoods.plan import thorough_plan
from edgewise.causal.problem import CausalProblem
from edgewise.runtime.executor import Runtime

# The neighbourhoods of so few variables reach most of them, so the search takes them all.
_SMALL_TABLE = 40
# A ring beyond the depth helps to direct the outermost edges, unless the region is this large.
_LARGE_REGION = 150
# Up to this many columns, one product of them all is cheaper than a pass over the rows per test.
_NARROW = 800
# Variables that are weakly associated with a target have their own neighbours found.
_SUSPECTS = 256
_SUSPECT_LEVEL = 0.1
_GIVEN = (1, 2, 4, 6)  # how many of the strongest neighbours a test is given
_MOST_FAINT = 24


def around_targets(problem: CausalProblem, runtime: Runtime) -> CausalProblem:
    """The problem cut to the variables that the graph around the targets needs."""
    sample, constraints, options = problem.sample, problem.constraints, problem.options
    if np.count_nonzero(~constraints.exogenous) <= _SMALL_TABLE:
        return problem
    plan = thorough_plan(len(sample), options.alpha, options.seed)
    narrow = bool(sample.widths.sum() <= _NARROW)
    found = Neighbourhoods(sample, constraints, plan, runtime, whole=narrow)

    def grown(region: set[int], rings: int) -> set[int]:
        ring = region
        for _ in range(rings):
            ring = found.explore(ring, 1, runtime) | curved_neighbours(sample, ring, runtime)
            ring, region = ring - region, region | ring
            if not ring:
                break
        return region

    near = grown(set(problem.targets), 1)
    faint = set().union(*(_faint_neighbours(found, target, runtime) for target in problem.targets))
    # Most of the faint are spouses and the like. A small search says which to grow from.
    core = sorted(grown(near | faint, 1))
    inner = problem.within(core)
    dag = fit_dag(inner, runtime).graph
    near.update(core[node] for target in inner.targets for node in dag.neighbours(target))
    region = grown(near, max(options.depth - 1, 1))
    if len(region) < _LARGE_REGION:
        region = grown(region, 1)
    return problem.within(sorted(region.union(core)))


def _faint_neighbours(found: Neighbourhoods, target: int, runtime: Runtime) -> set[int]:
    """Variables that depend on the target once its neighbours, or their own, are given.

    A parent can be nearly independent of its child until the other parents are given, and HITON
    never admits such a one.
    """
    own, size = found.of(target), len(found.sample)
    others = np.setdiff1d(np.arange(size), np.r_[own, target])
    others = others[allowed_pairs(found.constraints, np.array([target]), others)]
    marginal = found.test.log_p(target, others, own[:0])
    count = min(np.count_nonzero(marginal < math.log(_SUSPECT_LEVEL)), _SUSPECTS)
    suspects = others[np.argsort(marginal, kind="stable")[:count]]
    found.extend(suspects, runtime)
    theirs = padded([found.of(suspect) for suspect in suspects.tolist()])
    faint: set[int] = set()
    for tested, given in ((others, own), (suspects, theirs)):
        log_p = np.fmin.reduce([found.test.log_p(target, tested, given[..., :k]) for k in _GIVEN])
        best = np.argsort(log_p, kind="stable")[:_MOST_FAINT]
        faint.update(tested[best[log_p[best] < -math.log(size)]].tolist())
    return faint
