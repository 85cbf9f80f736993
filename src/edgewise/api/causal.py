"""learn_causal."""

import os
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, Unpack

from edgewise.api.keywords import CausalKeywords
from edgewise.api.labels import add_labels, read_labels
from edgewise.api.network import Network
from edgewise.api.options import RunOptions
from edgewise.api.run import Run, call_text, is_path
from edgewise.api.settings import split_settings
from edgewise.api.tables import read_for
from edgewise.causal.engine import learn
from edgewise.causal.knowledge import Knowledge
from edgewise.causal.options import CausalOptions, Preset
from edgewise.data.options import ReadOptions


def learn_causal(
    data: Any,
    target: str | int | Iterable[str] | None = None,
    preset: Preset = "default",
    knowledge: Knowledge | str | os.PathLike[str] | None = None,
    bootstrap: int = 0,
    threads: int | None = None,
    *,
    labels: Any = None,
    **settings: Unpack[CausalKeywords],
) -> Network:
    """Learn causes and effects from a table.

    Args:
        data: A table, as a path, a pandas or Polars frame, or an array.
        target: Learn only the graph around this variable, or these.
        preset: "paper" is the published committee with nothing added.
        knowledge: Tiers and forbidden and required edges, or the path of a Tetrad knowledge file.
        bootstrap: Take the confidences from this many whole runs on resamples, and add the tables
            `consensus` and `frequencies`.
        threads: The number of threads. By default, every CPU that the process may use.
        labels: A table or a mapping of wording to show beside the names.
        **settings: The other flags of `edgewise causal`, such as `arrows="all"`, `cluster="site"`,
            `categorical=["origin"]` or `output="result"`.

    Returns:
        The graph. By default every edge has a `confidence` and a `direction_confidence`, and only
        the arrows that 90% of resamples draw are directed.

    Examples:
        >>> network = ew.learn_causal("lucas/data.csv", target="Lung_cancer")
        >>> network.targets["Lung_cancer"]["causes"]
        ['Genetics', 'Smoking']
    """
    given = {"target": target, "knowledge": knowledge, "bootstrap": bootstrap or None}
    given |= {"preset": None if preset == "default" else preset, "labels": labels}
    if isinstance(knowledge, str | os.PathLike):
        knowledge = Knowledge.read(knowledge)
    chosen = {"preset": preset, "knowledge": knowledge, "bootstrap": bootstrap, "threads": threads}
    options, reading, running = split_settings(
        {"targets": _names(target), **chosen, **settings}, CausalOptions, ReadOptions, RunOptions
    )
    call = call_text(
        "learn_causal", repr(Path(data).name) if is_path(data) else "data", {**given, **settings}
    )
    with Run(running, _table_files(options)) as run:
        with run.runtime.stage("reading"):
            table = read_for(options, data, reading)
            wording = table.labels | read_labels(labels, [*table.header, *table.names])
        stated = {"knowledge": knowledge.as_dict()} if knowledge else {}
        inputs = {
            "data": data,
            "knowledge": knowledge.files if knowledge else None,
            "labels": labels,
        }
        run.begin(call, inputs, vars(options) | stated | {"reading": asdict(reading)})
        result = learn(table, options, run.runtime)
        add_labels(result, wording)
        run.finish(result)
    return Network(result, table=table)


def _table_files(options: CausalOptions) -> tuple[str, ...]:
    """The further tables that this run may write."""
    tables = {
        "best_graph": options.weighs_arrows,
        "curves": options.reconciles,
        "dropped": options.preset == "paper",
        "consensus": options.bootstrap,
        "frequencies": options.bootstrap,
    }
    return tuple(f"{name}.csv" for name, possible in tables.items() if possible)


def _names(target: object) -> tuple[str, ...]:
    if target is None:
        return ()
    if isinstance(target, Iterable) and not isinstance(target, str):
        return tuple(map(str, target))
    return (str(target),)
