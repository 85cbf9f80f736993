"""edgewise causal."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import edgewise
from edgewise.causal.knowledge import Knowledge
from edgewise.causal.options import CausalOptions
from edgewise.cli.derived import changed, flags_of
from edgewise.cli.flags import Names, Output, ReadFlags, RunFlags, given, numbers, pairs, split_list
from edgewise.cli.terminal import show_result


@flags_of(CausalOptions, without=("targets", "knowledge", "priors"))
class CausalFlags:
    target: Names = ()
    """Learn only the graph around this variable. It can be repeated."""
    knowledge: Path | None = None
    """A file of tiers and of forbidden and required edges, in Tetrad's format."""
    tier: Names = ()
    """Names with commas between them, earliest tier first; "*" is all the others."""
    forbid: Names = ()
    """An edge that cannot be there, as in "smoker->age" or "*->age"."""
    require: Names = ()
    """An edge that must be there, as in "age->smoker"."""
    labels: Path | None = None
    """A table of wording to show beside the names, such as a codebook."""
    survival: str | None = None
    members: str = ""
    """The committee, as in "pc,epc,ges". By default, all six."""
    weights: Annotated[Names, Parameter(name="--weight")] = ()
    """A member's weight, as in "ges=2", in place of the one chosen from the data."""

    def settings(self) -> dict[str, Any]:
        plain = replace(self, tier=(), forbid=(), require=(), members="")
        return changed(plain) | given(
            knowledge=self._knowledge(),
            members=split_list(self.members),
            weights=numbers(pairs(self.weights, "MEMBER=WEIGHT"), "--weight"),
        )

    def _knowledge(self) -> Knowledge | None:
        if not (self.knowledge or self.tier or self.forbid or self.require):
            return None
        tiers = map(split_list, self.tier)
        known = Knowledge(tiers=tiers, forbidden=self.forbid, required=self.require)
        return known | Knowledge.read(self.knowledge) if self.knowledge else known


def causal(
    file: Path,
    /,
    *,
    output: Output,
    learning: CausalFlags = CausalFlags(),
    reading: ReadFlags = ReadFlags(),
    running: RunFlags = RunFlags(),
) -> None:
    """Find causes and effects in a table.

    Args:
        file: The table: text, Excel, Parquet, Stata, SPSS or SAS.
        output: The result folder.
    """
    settings = learning.settings() | reading.settings() | running.settings(output)
    show_result(edgewise.learn_causal(file, **settings), output, quiet=running.quiet)
