"""edgewise inspect."""

from dataclasses import replace
from pathlib import Path

import edgewise
from edgewise.cli.flags import LayerReadFlags
from edgewise.cli.terminal import say
from edgewise.messages import InputError


def inspect(file: Path, /, *, reading: LayerReadFlags = LayerReadFlags()) -> None:
    """Show how a file is read, and what is wrong with it.

    Args:
        file: A table, an expression matrix or a genotype file.
    """
    found = edgewise.inspect(file, **replace(reading, id_map=None).settings())
    say(found)
    if found.problems:
        raise InputError(found.problems[0])
