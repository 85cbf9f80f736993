"""The settings that belong to no engine. Each field's docstring is its flag's help."""

import os
from dataclasses import dataclass
from typing import Any

from edgewise.checks import check_number, check_whole


@dataclass(frozen=True)
class RunOptions:
    """Where a run works and writes."""

    threads: int | None = None
    """The number of threads. By default, every CPU that the process may use."""
    memory: int | str | None = None
    """The most memory to use, such as 4GB. By default, 80% of what the machine allows."""
    scheduler: Any = None
    """A Dask scheduler's address, "local" for a cluster on this machine, or a Client."""
    output: str | os.PathLike[str] | None = None
    """The result folder. With one, a long run keeps checkpoints there and can be resumed."""
    progress: bool = False
    """Show progress on the standard error stream."""
    command: str | None = None
    """The line that the report gives for repeating the run. By default, the Python call."""


@dataclass(frozen=True)
class SelectionOptions:
    """How features are selected around one variable."""

    alpha: float = 0.05
    """The level of the independence tests."""
    seed: int = 0
    """The seed of every random choice."""
    threads: int | None = None
    """The number of threads. By default, every CPU that the process may use."""

    def __post_init__(self) -> None:
        check_number("alpha", self.alpha, 0, 1, inclusive=False)
        check_whole("seed", self.seed, 0)
