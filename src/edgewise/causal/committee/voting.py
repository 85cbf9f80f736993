"""Ask every member about every neighbourhood."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.committee.groups import grouped
from edgewise.causal.committee.outsiders import ask
from edgewise.causal.committee.votes import ABSTAIN, BACKWARD, FORWARD, NONE, UNDECIDED, Votes
from edgewise.causal.committee.weights import member_weights
from edgewise.causal.constraints import Constraints
from edgewise.causal.members import Member, epc
from edgewise.causal.members.ges import ges
from edgewise.causal.members.k2 import k2
from edgewise.causal.members.lingam import lingam
from edgewise.causal.members.mwst import mwst
from edgewise.causal.members.panel import MemberPanel, new_panel
from edgewise.causal.members.pc import pc
from edgewise.causal.neighbourhoods.find import Neighbourhoods, batched
from edgewise.causal.neighbourhoods.hiton import packed
from edgewise.causal.neighbourhoods.plan import NeighbourhoodPlan, thinned
from edgewise.causal.neighbourhoods.rationing import Rationed
from edgewise.causal.options import MEMBER_NAMES, CausalOptions
from edgewise.causal.statistics.counts import NOBODY
from edgewise.causal.statistics.independence import DataTest
from edgewise.causal.statistics.sample import Sample
from edgewise.graphs.pdag import Edge
from edgewise.runtime.executor import Runtime

_PANEL_CELLS = 1 << 15


@dataclass(frozen=True, eq=False)
class _Chamber:
    """All that the members see. It goes to each worker once."""

    members: Sequence[str | Member]
    plan: NeighbourhoodPlan
    sample: Sample
    short_sample: Sample
    constraints: Constraints
    test: DataTest
    ratios: Floats | None
    priors: dict[Edge, float]
    links: Ints  # a × size + b for every pair of neighbours, both ways, sorted


def vote(
    sample: Sample,
    neighbourhoods: Neighbourhoods,
    constraints: Constraints,
    options: CausalOptions,
    runtime: Runtime,
) -> Votes:
    """The calls on the neighbourhoods that have been found. A member without weight is not run."""
    plan, size = neighbourhoods.plan, len(sample)
    sample, short_sample = neighbourhoods.sample, thinned(sample, plan.lingam_rows, plan.seed)
    variables, neighbours = neighbourhoods.table()
    members = (
        (options.method,) if options.method in MEMBER_NAMES else options.members or MEMBER_NAMES
    )
    names = [member if isinstance(member, str) else member.name for member in members]
    weights = member_weights(names, options, short_sample, variables, neighbours)
    voting = [index for index, name in enumerate(names) if weights[name]]
    rows, places = np.nonzero(neighbours >= 0)
    a, b = variables[rows], neighbours[rows, places]
    simulation = sample.discrete, sample.rows, plan.networks, plan.seed
    chamber = _Chamber(
        [members[index] for index in voting],
        plan,
        sample,
        short_sample,
        constraints,
        neighbourhoods.test,
        epc.likelihood_ratios(*simulation) if weights.get("epc") else None,
        _numbered_priors(options, sample.names),
        np.unique(np.r_[a * size + b, b * size + a]),
    )
    owners, seats = grouped(
        neighbourhoods.test, variables, neighbours, plan.most_joined, plan.whole
    )
    groups = np.where(seats >= 0, neighbours[owners[:, None], seats], NOBODY)
    groups = np.column_stack([variables[owners], groups])
    batches = _batches((seats >= 0).sum(axis=1), runtime)
    panels = [packed(groups[batch]) for batch in batches]
    calls = np.full((len(names), *neighbours.shape), ABSTAIN, np.int8)
    probabilities = np.full(neighbours.shape, np.nan)
    polled = runtime.spread(_poll, chamber, panels, label="Votes")
    for batch, (own, chances) in zip(batches, polled, strict=True):
        group, seat = np.nonzero(seats[batch] >= 0)
        row, place = owners[batch][group], seats[batch][group, seat]
        calls[np.array(voting)[:, None], row, place] = own[:, group, seat]
        probabilities[row, place] = chances[group, seat]
    return Votes(
        size,
        weights,
        options.threshold,
        a,
        b,
        calls[:, rows, places].T,
        probabilities[rows, places],
    )


def _batches(sizes: Ints, runtime: Runtime) -> list[Ints]:
    """Rows with neighbours, the largest first, with those of like size together."""
    waiting = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    most = len(batched(waiting, 256, runtime)[0])
    batches: list[Ints] = []
    while len(waiting):
        count = np.clip(_PANEL_CELLS // (sizes[waiting[0]] + 1) ** 2, 1, most)
        batches.append(waiting[:count])
        waiting = waiting[count:]
    return batches


def _numbered_priors(options: CausalOptions, names: list[str]) -> dict[Edge, float]:
    """The prior of each direction. Two that are given for one pair are scaled to sum to 1."""
    priors = {}
    for (cause, effect), prior in options.priors.items():
        total = prior + options.priors.get((effect, cause), 1 - prior)
        a, b = names.index(cause), names.index(effect)
        priors[a, b] = prior / total if total else 0.5
        priors[b, a] = 1 - priors[a, b]
    return priors


def _poll(chamber: _Chamber, nodes: Ints) -> tuple[Ints, Floats]:
    """Members × rows × neighbours of calls, and EPC's probabilities."""
    panel, plan = new_panel(nodes, chamber.constraints), chamber.plan
    probabilities = _epc_probabilities(chamber, panel)
    learners = {
        "pc": partial(pc, Rationed(chamber.test, plan.budget), panel, plan.most_given),
        "ges": partial(ges, chamber.test, panel),
        "mwst": partial(mwst, chamber.test, panel),
        "k2": partial(k2, chamber.test, panel),
    }
    calls = []
    for member in chamber.members:
        if not isinstance(member, str):
            own = ask(member, chamber.sample, nodes)
        elif member == "epc":
            own = FORWARD * (probabilities <= 0.5) + BACKWARD * (probabilities >= 0.5)
        elif member == "lingam":
            arcs, fitted = lingam(chamber.short_sample, panel)
            own = np.where(fitted[:, None], _calls(arcs), ABSTAIN)
        else:
            own = _calls(learners[member]())
        if member == "k2":  # It can only look for effects, so it abstains where none is allowed.
            own = np.where(panel.allowed[:, 0, 1:], own, ABSTAIN)
        calls.append(_obeying(own, panel))
    return np.array(calls, np.int8), probabilities


def _epc_probabilities(chamber: _Chamber, panel: MemberPanel) -> Floats:
    nodes = panel.nodes
    if chamber.ratios is None:
        return np.full(nodes[:, 1:].shape, np.nan)
    keys = nodes[:, :, None] * len(chamber.sample) + nodes[:, None, :]
    adjacent = chamber.links.take(np.searchsorted(chamber.links, keys), mode="clip") == keys
    evidence = epc.cause_evidence(
        chamber.test, panel, adjacent, chamber.ratios, chamber.sample.rows
    )
    priors = np.full(nodes.shape, 0.5)
    if chamber.priors:
        priors[:] = [[chamber.priors.get((b, row[0]), 0.5) for b in row] for row in nodes.tolist()]
    priors[~panel.allowed[:, 0, :]] = 1.0
    priors[~panel.allowed[:, :, 0]] = 0.0
    return epc.cause_probability(evidence, priors)[:, 1:]


def _calls(arcs: Bools) -> Ints:
    return FORWARD * arcs[:, 0, 1:] + BACKWARD * arcs[:, 1:, 0]


def _obeying(calls: Ints, panel: MemberPanel) -> Ints:
    """A call for an edge takes the one direction that is allowed; a required arrow is called."""
    allowed, required = _calls(panel.allowed), _calls(panel.required)
    bound = (allowed != UNDECIDED) & (calls != NONE) & (calls != ABSTAIN)
    return np.where(required, required, np.where(bound, allowed, calls))
