"""edgewise causal."""

from pathlib import Path
from typing import Literal

import edgewise
from edgewise.cli.flags import Names, Output, Reading, Running, given, numbers, pairs, split_list
from edgewise.cli.terminal import show_result


def causal(
    file: Path,
    /,
    *,
    output: Output,
    target: Names = (),
    depth: int | None = None,
    knowledge: Path | None = None,
    labels: Path | None = None,
    tier: Names = (),
    forbid: Names = (),
    require: Names = (),
    intervention: str | None = None,
    cluster: str | None = None,
    sample_weights: str | None = None,
    survival: str | None = None,
    arrows: Literal["stable", "all"] | None = None,
    bootstrap: int | None = None,
    hidden: bool = False,
    lags: int | None = None,
    series: str | None = None,
    effort: float | None = None,
    preset: Literal["default", "paper"] | None = None,
    method: str | None = None,
    scope: Literal["global", "local"] | None = None,
    members: str | None = None,
    threshold: float | None = None,
    weight: Names = (),
    alpha: float | None = None,
    reading: Reading | None = None,
    running: Running | None = None,
) -> None:
    """Find causes and effects in a table.

    Args:
        file: The table: text, Excel, Parquet, Stata, SPSS or SAS.
        output: The result folder.
        target: Learn only the graph around this variable. It can be repeated.
        depth: How many steps from a target the graph reaches (3).
        knowledge: A file of tiers and of forbidden and required edges, in Tetrad's format.
        labels: A table of wording to show beside the names, such as a codebook.
        tier: Names with commas between them, earliest tier first; "*" is all the others.
        forbid: An edge that cannot be there, as in "smoker->age" or "*->age".
        require: An edge that must be there, as in "age->smoker".
        intervention: The column that says which variable was set in each row.
        cluster: The column that says which rows belong to one person or site (an ID that repeats).
        sample_weights: The column of a survey's weights.
        survival: A censored outcome, as TIME,EVENT or TIME,EVENT=LEVEL; "none" if there is none.
        arrows: Draw the arrows that hold in resamples (stable), or all of the best graph.
        bootstrap: Take the confidences from this many whole runs on resamples.
        hidden: Allow for unmeasured common causes, and return a partial ancestral graph.
        lags: Treat the rows as consecutive times, and look this many steps back.
        series: With --lags, the column that tells separate series apart.
        effort: The length of the search, as a multiple of the usual (1).
        preset: "paper" is the published committee with nothing added.
        method: Run one member alone: pc, epc, ges, mwst, k2 or lingam.
        scope: Run --method on the whole table (global) or on each neighbourhood.
        members: The committee, as in "pc,epc,ges" (all six).
        threshold: The share of the votes that a call must exceed (0.5); 1 is unanimity.
        weight: A member's weight, as in "ges=2", in place of the one chosen from the data.
        alpha: The level of the independence tests (0.05).
    """
    running = running or Running()
    known = edgewise.Knowledge(tiers=map(split_list, tier), forbidden=forbid, required=require)
    if knowledge:
        known |= edgewise.Knowledge.read(knowledge)
    settings = given(
        target=target,
        depth=depth,
        knowledge=known if knowledge or tier or forbid or require else None,
        labels=labels,
        intervention=intervention,
        cluster=cluster,
        sample_weights=sample_weights,
        survival=survival,
        arrows=arrows,
        bootstrap=bootstrap,
        hidden=hidden,
        lags=lags,
        series=series,
        effort=effort,
        preset=preset,
        method=method,
        scope=scope,
        members=split_list(members or ""),
        threshold=threshold,
        weights=numbers(pairs(weight, "MEMBER=WEIGHT"), "--weight"),
        alpha=alpha,
    )
    network = edgewise.learn_causal(
        file, **settings, **(reading or Reading()).settings(), **running.settings(output)
    )
    show_result(network, output, quiet=running.quiet)
