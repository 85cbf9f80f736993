"""The causal engine: from a typed table to a result."""

from dataclasses import replace

from edgewise.causal.bootstrap import bootstrap
from edgewise.causal.constraints import Constraints
from edgewise.causal.describing.findings import Findings
from edgewise.causal.design import apply_design
from edgewise.causal.interventions import read_interventions
from edgewise.causal.knowledge import Knowledge
from edgewise.causal.knowledge.rules import Rules
from edgewise.causal.lags import given_beforehand, lagged_table, split_lag
from edgewise.causal.options import CausalOptions
from edgewise.causal.statistics.sample import Sample, encode
from edgewise.causal.structure import Problem, learn_links
from edgewise.causal.targets import grow
from edgewise.data.table import Table
from edgewise.messages import InputError, resolve_name
from edgewise.result import Result
from edgewise.runtime.executor import Runtime


def learn(table: Table, options: CausalOptions, runtime: Runtime) -> Result:
    if not table.columns:
        raise InputError("The table has no usable variable.")
    if options.lags:
        table = lagged_table(table, options.lags, options.series, runtime.memory)
    table, design = apply_design(
        table,
        cluster=options.cluster,
        sample_weights=options.sample_weights,
        survival=options.survival,
        keep=options.kept_columns,
    )
    options = _spelt_as_in(table, options)
    rules = Rules(options.knowledge or Knowledge(), table, options.lags)
    constraints = rules.constraints(exogenous=given_beforehand(table) if options.lags else ())
    interventions = None
    if options.intervention is not None:
        interventions = read_interventions(table, options.intervention)
    with runtime.stage("encoding"):
        sample = encode(table.columns, runtime, interventions)
    problem = _problem(sample, constraints, options, runtime)
    links, votes = learn_links(problem, runtime)
    frequencies = None
    if options.bootstrap:
        with runtime.stage("bootstrap"):
            frequencies = bootstrap(problem, runtime)
    with runtime.stage("describing edges"):
        result = Findings(table, problem, rules, links, votes, frequencies).result(runtime)
    result.details["design"] |= design.details()
    return result


def _spelt_as_in(table: Table, options: CausalOptions) -> CausalOptions:
    """The options with the table's own spelling of every name."""
    names = table.names
    targets = tuple(dict.fromkeys(resolve_name(name, names) for name in options.targets))
    for name in targets:
        if options.lags and split_lag(name)[1]:
            raise InputError(f"A target is named without a lag: {split_lag(name)[0]!r}.")
    intervention, series = (
        None if name is None else resolve_name(name, table.design)
        for name in (options.intervention, options.series)
    )
    priors = {
        (resolve_name(cause, names), resolve_name(effect, names)): prior
        for (cause, effect), prior in options.priors.items()
    }
    return replace(
        options, targets=targets, intervention=intervention, series=series, priors=priors
    )


def _problem(
    sample: Sample, constraints: Constraints, options: CausalOptions, runtime: Runtime
) -> Problem:
    """Around a target, the search sees only the region that the neighbourhoods reach."""
    targets = tuple(map(sample.names.index, options.targets))
    if not targets or not options.reconciles:
        return Problem(sample, constraints, options, targets)
    with runtime.stage("growing from the target"):
        region = [int(node) for node in grow(sample, constraints, options, runtime, targets)]
    part = sample.subset(region)
    inside = set(part.names)
    priors = {pair: prior for pair, prior in options.priors.items() if inside.issuperset(pair)}
    return Problem(
        part,
        constraints.subset(region),
        replace(options, priors=priors),
        tuple(map(region.index, targets)),
        among=len(sample),
    )
