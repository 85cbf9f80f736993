"""The causal engine: from a typed table to a result."""

from dataclasses import replace

from edgewise.causal.confidence.arrows import arrows_that_hold
from edgewise.causal.confidence.resampling import resampled
from edgewise.causal.describing.findings import Findings
from edgewise.causal.design import apply_design
from edgewise.causal.encoding import sample_of
from edgewise.causal.knowledge import Knowledge
from edgewise.causal.knowledge.rules import Rules
from edgewise.causal.lags import given_beforehand, lagged_table, split_lag
from edgewise.causal.memory import require_room
from edgewise.causal.options import CausalOptions
from edgewise.causal.problem import CausalProblem
from edgewise.causal.structure import learn_structure
from edgewise.causal.targets import around_targets
from edgewise.causal.thresholds import CausalThresholds
from edgewise.data.table import Table
from edgewise.messages import InputError, resolve_name
from edgewise.result import Result
from edgewise.runtime.executor import Runtime


def learn(
    table: Table,
    options: CausalOptions,
    runtime: Runtime,
    thresholds: CausalThresholds | None = None,
) -> Result:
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
    with runtime.stage("encoding"):
        sample, notes = sample_of(table, design, options, runtime)
    targets = tuple(
        node
        for node, name in enumerate(sample.names)
        if (split_lag(name)[0] if options.lags else name) in options.targets
    )
    linear = any(column.detrended_levels for column in table.columns)
    problem = CausalProblem(
        sample, constraints, options, thresholds or CausalThresholds(), targets, linear=linear
    )
    if options.reconciles and targets:
        with runtime.stage("growing from the target"):
            problem = around_targets(problem, runtime)
    resamples = bool(options.bootstrap) or options.weighs_arrows
    if options.reconciles or options.bootstrap:
        require_room(problem.sample, runtime, resampled=resamples)
    found = learn_structure(problem, runtime)
    links, seen = found.links, None
    if resamples:
        with runtime.stage("bootstrap"):
            seen = resampled(problem, found, runtime)
    if seen and options.weighs_arrows:
        links = arrows_that_hold(links, seen, problem)
    with runtime.stage("describing edges"):
        result = Findings(table, problem, rules, found, links, seen).result(runtime)
    result.notes += notes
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
